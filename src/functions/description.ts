// A stored function as the doors need it.

import type { Bundle } from "#bundle/index.ts";
import { weightsOf } from "#invocation/serving.ts";
import { say } from "#support/messages/index.ts";
import { scheduleWarnings } from "#triggers/cron.ts";
import { attemptOf, codeAttemptOf } from "./attempts.ts";
import type { LiveFunction, StoredFunction } from "./backend.ts";
import { concurrencyWarningsOf } from "./concurrency.ts";
import { undeployedChange } from "./declarations.ts";
import { type FunctionDescription, noSuchFunction } from "./deploy-request.ts";
import { withPendingSettings } from "./pending-settings.ts";
import { statusOfRollout } from "./rollout-status.ts";
import type { ServiceParts } from "./service-parts.ts";
import type { FunctionSpec } from "./spec.ts";
import { codeOf } from "./staging.ts";
import { numberOf, rolloutVersionOf, type Version, warningsOf } from "./version.ts";
import { readSecrets, variablesOf } from "./version-secrets.ts";

export async function describe(
  { store }: Pick<ServiceParts, "store">,
  stored: StoredFunction,
): Promise<FunctionDescription | undefined> {
  const { live } = stored;
  if (!live || live.isPlain) return undefined;
  const { version, uid, expiresAt } = live;
  const { owner, verify, noTraffic, ...settings } = live.settings;
  if (!version)
    return { ...settings, uid, expiresAt, status: "failed", env: {}, secrets: { names: [], revision: "" } };
  const secrets = await readSecrets(store, version);
  return {
    ...settings,
    uid,
    expiresAt,
    status: live.isIntact && secrets ? "succeeded" : version.build === "running" ? "building" : "failed",
    version: numberOf(stored, version),
    ...trafficOf(stored),
    pickedStyle: version.loadReport.style,
    warnings: [
      ...warningsOf(version, settings.route),
      ...trafficWarningsOf(live),
      ...concurrencyWarningsOf(live),
      ...scheduleWarnings(settings.schedule),
    ],
    code: version.code,
    env: variablesOf(version, secrets).env,
    secrets: version.secrets,
    buildSecrets: version.buildSecrets,
  };
}

export function trafficOf(stored: StoredFunction): Pick<FunctionDescription, "traffic" | "rolloutStatus"> {
  const { version, serving, isPlain } = stored.live ?? {};
  if (!version || isPlain) return {};
  return {
    traffic: weightsOf({ version: numberOf(stored, version), shares: serving?.shares ?? [] }),
    rolloutStatus: serving?.rollout && statusOfRollout(serving.rollout),
  };
}

/** What someone who has deployed might wrongly assume. */
export function trafficWarningsOf(live: LiveFunction): string[] {
  const { serving, version } = live;
  return [
    ...sharingWarningsOf(serving),
    ...(lacksToken(live, version) && !serving?.rollout ? [LACKS_TOKEN] : []),
  ];
}

export function lacksToken({ serving, settings }: LiveFunction, version: Version | undefined): boolean {
  return (
    settings.canInvoke !== undefined && !(version?.tokenHash && version.tokenHash === serving?.tokenHash)
  );
}

const LACKS_TOKEN = say("version_without_token");

function sharingWarningsOf(serving: LiveFunction["serving"]): string[] {
  if (serving?.rollout?.state === "succeeded" && serving.rollout.counts.calls === 0)
    return [statusOfRollout(serving.rollout).message];
  if (!serving?.shares.length || serving.rollout?.state === "running") return [];
  const split = Object.entries(weightsOf(serving)).map(([version, percent]) =>
    say("share_of_version", { percent, version }),
  );
  return [say("calls_are_split", { shares: split.join(", ") })];
}

/** All that it takes to deploy a function again, secret values included. It never leaves the server. */
export interface RedeployInput {
  settings: FunctionSpec;
  /** The code that is serving, or else what was attempted. */
  code(): Promise<Bundle>;
  /** The code that its owner sent last, even if that did not deploy. */
  latestCode(): Promise<Bundle>;
  /** The settings, with those that went with a deploy that failed or is still building. */
  latestSettings(): Promise<FunctionSpec>;
}

export async function redeployInputOf(
  { store, backend, declarations }: ServiceParts,
  stored: StoredFunction,
): Promise<RedeployInput> {
  const live = stored.live?.isPlain ? undefined : stored.live;
  const attempt = attemptOf(stored);
  const source = live ?? (attempt && { settings: attempt.settings, version: attempt });
  const declared = declarations?.find(stored.key);
  if (!source) {
    if (!declared) throw noSuchFunction(stored.key);
    return declared.input();
  }
  const { version } = source;
  const { owner, ...settings } = source.settings;
  const variables = version
    ? variablesOf(version, await readSecrets(store, version))
    : { env: {}, secretEnv: {} };
  const spec = { ...settings, ...variables };
  return {
    settings: spec,
    latestSettings: () => withPendingSettings(store, stored, spec),
    code: () => codeOf(backend, version),
    latestCode: () =>
      undeployedChange(stored, declared)?.readCode() ??
      codeOf(backend, codeAttemptOf(stored) ?? rolloutVersionOf(stored) ?? version),
  };
}
