// Turns a request into a version: the live one if nothing that the code sees differs, or else a new one.

import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "#bundle/index.ts";
import type { AdapterSettings } from "#languages/adapter.ts";
import { seesTimeout, validateHandlerStyle } from "#languages/handler-styles.ts";
import { type Language, languageNamed, languages } from "#languages/index.ts";
import { Problem, type ProblemCode } from "#support/problem.ts";
import { unlessEmpty } from "#support/records.ts";
import { exists } from "./attempts.ts";
import type { Backend, Draft, LiveFunction, StoredFunction } from "./backend.ts";
import { type DeployRequest, noCodeToKeep } from "./deploy-request.ts";
import { entrypointOf } from "./entrypoint.ts";
import type { ServiceParts } from "./service-parts.ts";
import { keysInScope } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";
import { keptVersions, numberOf, type SecretsRecord, type Version, type VersionRecord } from "./version.ts";
import { readSecrets, storeSecrets, type VersionWithSecrets, variablesOf } from "./version-secrets.ts";

/** Refuses a language that no function can have, or a setting that this language cannot have. */
export function languageFor(
  backend: Backend,
  { runtime, handlerStyle }: Pick<FunctionSpec, "runtime" | "handlerStyle">,
  code: ProblemCode = "invalid",
): Language {
  const language = languageNamed(runtime);
  if (!language)
    throw new Problem(
      code,
      `runtime: "${runtime}" is not one of ${languages.map(({ name }) => name).join(", ")}.`,
    );
  const [unsupported, badStyle] = [
    backend.validateLanguage?.(language),
    validateHandlerStyle(language, handlerStyle),
  ];
  if (unsupported) throw new Problem(code, `runtime: ${unsupported}`);
  if (badStyle) throw new Problem(code, `handler_style: ${badStyle}.`);
  return language;
}

export async function draftOf(
  { backend }: ServiceParts,
  request: DeployRequest,
  live: LiveFunction | undefined,
): Promise<Draft> {
  const language = languageFor(backend, request.settings);
  const convention = language.handlerStyles?.includes("event") ? request.settings.convention : undefined;
  const style = request.settings.handlerStyle === "auto" ? undefined : request.settings.handlerStyle;
  const settings = { ...request.settings, convention, handlerStyle: style };
  const code = request.code ?? (await codeOf(backend, live?.version));
  return {
    key: request.key,
    settings,
    language,
    code,
    style,
    entrypoint: entrypointOf(language, code, settings),
  };
}

export async function codeOf(backend: Backend, version: Version | undefined): Promise<Bundle> {
  if (!version) throw noCodeToKeep();
  return backend.readCode(version);
}

/** The live version if it is what the draft asks for, so that nothing is built or loaded again. */
export async function findOrStageVersion(
  parts: ServiceParts,
  request: DeployRequest,
  draft: Draft,
  stored: StoredFunction,
): Promise<VersionWithSecrets> {
  const { live } = stored;
  const secrets = live?.version && (await readSecrets(parts.store, live.version));
  const current = live?.version && secrets && { version: live.version, secrets };
  const isRenewed = request.renewsAdapter && !secrets?.adapter.function;
  if (current && live.isIntact && !isRenewed && matches(draft, live, current)) return current;
  return stageVersion(parts, request, draft, { stored, current });
}

function matches(
  { settings, code, language, entrypoint }: Draft,
  live: LiveFunction,
  { version, secrets }: VersionWithSecrets,
): boolean {
  const { env, secretEnv, buildEnv = {}, environment } = settings;
  // The entrypoint counts as it was resolved, and the memory as the backend has it now.
  const compared = keysInScope("version").filter((key) => key !== "entrypoint" && key !== "memoryMb");
  return (
    version.code?.hash === code.hash &&
    languageNamed(version.settings.runtime) === language &&
    version.settings.environment === environment &&
    (environment !== undefined ||
      [version, live].every((it) => it.settings.memoryMb === settings.memoryMb)) &&
    compared.every((key) => version.settings[key] === settings[key]) &&
    secrets.adapter.entrypoint === entrypoint &&
    secrets.adapter.convention === settings.convention &&
    (secrets.adapter.function?.timeoutSec === settings.timeoutSec ||
      !seesTimeout(version.loadReport.style)) &&
    isDeepStrictEqual(variablesOf(version, secrets), { env, secretEnv, buildEnv })
  );
}

/** Stores a version that nothing runs yet. Its record comes before its Secrets, since recovery finds it by that. */
async function stageVersion(
  parts: ServiceParts,
  { detaches, author }: DeployRequest,
  draft: Draft,
  { stored, current }: { stored: StoredFunction; current: VersionWithSecrets | undefined },
): Promise<VersionWithSecrets> {
  const { key, entrypoint, style } = draft;
  const { env, secretEnv, buildEnv = {}, ...settings } = draft.settings;
  const before = current && variablesOf(current.version, current.secrets);
  const buildSecrets =
    unlessEmpty(buildEnv) && recordOfSecrets(buildEnv, before?.buildEnv, current?.version.buildSecrets);
  const prepared = await parts.backend.prepare({ ...draft, buildSecrets }, stored.live);

  const record: VersionRecord = {
    format: 1,
    id: randomBytes(3).toString("hex"),
    number: Math.max(0, ...keptVersions(stored).map((version) => numberOf(stored, version))) + 1,
    createdAt: new Date().toISOString(),
    createdBy: author,
    secrets: recordOfSecrets(secretEnv, before?.secretEnv, current?.version.secrets),
    buildSecrets,
    settings,
    acceptedAt: detaches && prepared.needsBuild ? Date.now() : undefined,
  };
  const adapter: AdapterSettings = {
    format: 1,
    version: record.id,
    entrypoint,
    env: { ...env, ...secretEnv },
    probeKey: randomBytes(16).toString("hex"),
    convention: settings.convention,
    style,
    function: {
      namespace: key.namespace,
      name: key.name,
      memoryMb: prepared.memoryMb ?? settings.memoryMb,
      timeoutSec: settings.timeoutSec,
    },
  };
  // A declared function was counted when its object was made.
  const isNew = !exists(stored) && !("owner" in settings && settings.owner);
  const version = await parts.lock.run(key.namespace, async () => {
    if (isNew) await parts.admitNew?.(key);
    return prepared.store(record);
  });
  await prepared.complete?.();
  await storeSecrets(parts.store, version, { adapter, buildEnv });
  return { version, secrets: { adapter, buildEnv } };
}

function recordOfSecrets(
  values: Record<string, string>,
  liveValues: Record<string, string> | undefined,
  live: SecretsRecord | undefined,
): SecretsRecord {
  if (live && isDeepStrictEqual(liveValues, values)) return live;
  // The revision is random, since a weak secret could be guessed from a digest.
  return { names: Object.keys(values).sort(), revision: randomBytes(8).toString("hex") };
}
