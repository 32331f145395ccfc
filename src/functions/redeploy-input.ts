import { authoredCode, describeCurrent, readCurrent } from "#backends/fission/current.ts";
import type { DeployTarget } from "#backends/fission/deploy-target.ts";
import type { Package } from "#backends/fission/objects/kinds.ts";
import { variablesOf, versionOf } from "#backends/fission/version.ts";
import type { Bundle } from "#bundle/index.ts";
import { languageNamed } from "#languages/index.ts";
import { isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import type { FunctionSpec } from "./deploy-request.ts";
import type { RecoveredState } from "./recovery.ts";

/** All that it takes to deploy a simple function again, secret values included. It never leaves the server. */
export interface RedeployInput {
  settings: FunctionSpec;
  /** What is serving, or else what was attempted. */
  code(): Promise<Bundle>;
  /** What its owner wrote last, even if that did not deploy. */
  latestCode(): Promise<Bundle>;
}

export async function redeployInputOf(
  site: DeployTarget,
  key: ObjectKey,
  { fn, attempt }: RecoveredState,
): Promise<RedeployInput> {
  const codeIn = (pkg: Package | undefined, runtime: string) => () =>
    authoredCode(site, pkg, languageNamed(runtime));
  const attempted = attempt && (await versionOf(site.store, key, attempt));
  const attemptedCode = attempted && codeIn(attempt, attempted.intent.settings.runtime);

  if (fn && isSimple(fn)) {
    const current = await readCurrent(site, fn);
    const { uid, status, code, secrets, buildSecrets, pickedStyle, warnings, expiresAt, ...described } =
      await describeCurrent(site, current);
    const secretEnv = current.version ? variablesOf(current.version).secretEnv : {};
    const liveCode = codeIn(current.pkg, described.runtime);
    return {
      settings: { ...described, secretEnv, buildEnv: current.version?.buildEnv, verify: "auto" },
      code: liveCode,
      latestCode: attemptedCode ?? liveCode,
    };
  }
  if (!attempted || !attemptedCode) throw noSuchFunction(key);
  return {
    settings: { ...attempted.intent.settings, ...variablesOf(attempted), buildEnv: attempted.buildEnv },
    code: attemptedCode,
    latestCode: attemptedCode,
  };
}

export function noSuchFunction(key: ObjectKey): Problem {
  return new Problem(
    "not_found",
    `The function ${formatKey(key)} does not exist: it may have expired, or been removed.`,
  );
}
