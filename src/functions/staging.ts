// Turns a request into a version: one that is there if nothing that the code sees differs, or else a new one.

import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "#bundle/index.ts";
import type { AdapterSettings } from "#languages/adapter.ts";
import { seesTimeout } from "#languages/handler-styles.ts";
import { type Language, languageOfSettings, languages } from "#languages/index.ts";
import { checkServerSettings } from "#languages/servers/start-script.ts";
import { validateHandlerStyle } from "#languages/validate-style.ts";
import type { ObjectKey } from "#store/store.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem, type ProblemCode } from "#support/problem.ts";
import { unlessEmpty } from "#support/records.ts";
import { sha256Hex } from "#support/sha256.ts";
import { exists } from "./attempts.ts";
import type { Backend, Draft, LiveFunction, StoredFunction } from "./backend.ts";
import { identify } from "./code-identity.ts";
import { type DeployRequest, noCodeToKeep } from "./deploy-request.ts";
import { findEntrypoint } from "./entrypoint.ts";
import { addressVariables, newFunctionToken, TOKEN_VARIABLE } from "./function-token.ts";
import type { ServiceParts } from "./service-parts.ts";
import { keysInScope } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";
import { runningRollout } from "./traffic.ts";
import {
  keptVersions,
  numberOf,
  rolloutVersionOf,
  type SecretsRecord,
  type Version,
  type VersionRecord,
} from "./version.ts";
import { changesOf } from "./version-changes.ts";
import {
  storeSecrets,
  tokenOf,
  type VersionWithSecrets,
  variablesOf,
  withSecrets,
} from "./version-secrets.ts";

/** Refuses a language that no function can have, or a setting that this language cannot have. */
export function languageFor(
  { runtime, handlerStyle, startCommand }: Pick<FunctionSpec, "runtime" | "handlerStyle" | "startCommand">,
  code: ProblemCode = "invalid",
): Language {
  const language = languageOfSettings({ runtime, startCommand });
  if (!language)
    throw new Problem(
      code,
      aboutField(
        "runtime",
        say("unknown_runtime", { value: runtime, choices: languages.map(({ name }) => name).join(", ") }),
      ),
    );
  const badStyle = validateHandlerStyle(language, handlerStyle);
  if (badStyle) throw new Problem(code, aboutField("handler_style", say("full_stop", { reason: badStyle })));
  return language;
}

export async function draftOf(
  { backend }: ServiceParts,
  request: DeployRequest,
  live: LiveFunction | undefined,
): Promise<Draft> {
  const language = languageFor(request.settings);
  const convention = language.handlerStyles?.includes("event") ? request.settings.convention : undefined;
  const style = request.settings.handlerStyle === "auto" ? undefined : request.settings.handlerStyle;
  const settings = { ...request.settings, convention, handlerStyle: style };
  if (settings.startCommand)
    checkServerSettings(settings.startCommand, { ...settings.env, ...settings.secretEnv });
  const code = request.code ?? (await codeOf(backend, live?.version));
  return {
    key: request.key,
    settings,
    language,
    code,
    // Where nothing loads a server, its default route must still be an app's.
    style: language.runsServers ? "http" : style,
    entrypoint: await findEntrypoint(code, settings),
  };
}

export async function codeOf(backend: Backend, version: Version | undefined): Promise<Bundle> {
  if (!version) throw noCodeToKeep();
  return backend.readCode(version);
}

/**
 * The version that the draft asks for if it is live or being rolled out, so that nothing is built or loaded again. For
 * a deploy with no traffic only the newest will do, since that is the one that its owner is told to try.
 */
export async function findSameVersion(
  parts: ServiceParts,
  request: DeployRequest,
  draft: Draft,
  stored: StoredFunction,
): Promise<VersionWithSecrets | undefined> {
  const { live } = stored;
  const serving = [
    // The memory counts as the backend has it now.
    live?.isIntact &&
      (draft.settings.environment !== undefined || live.settings.memoryMb === draft.settings.memoryMb) &&
      live.version,
    runningRollout(live) && rolloutVersionOf(stored),
  ];
  for (const version of draft.settings.noTraffic ? keptVersions(stored).slice(0, 1) : serving) {
    const found = version && (await withSecrets(parts.store, version));
    const isRenewed = request.renewsAdapter && found && !found.secrets.adapter.function;
    if (found && !isRenewed && hasRightToken(draft, stored, found.version) && matches(parts, draft, found))
      return found;
  }
  return undefined;
}

function hasRightToken({ settings }: Draft, { live }: StoredFunction, { tokenHash }: Version): boolean {
  return settings.canInvoke ? tokenHash !== undefined && tokenHash === live?.serving?.tokenHash : !tokenHash;
}

function matches(
  parts: ServiceParts,
  { key, settings, code, language, entrypoint }: Draft,
  { version, secrets }: VersionWithSecrets,
): boolean {
  const { env, secretEnv, buildEnv = {}, environment } = settings;
  // The entrypoint counts as it was resolved.
  const compared = keysInScope("version").filter((key) => key !== "entrypoint" && key !== "memoryMb");
  return (
    version.code?.hash === code.hash &&
    languageOfSettings(version.settings) === language &&
    version.settings.environment === environment &&
    (environment !== undefined || version.settings.memoryMb === settings.memoryMb) &&
    Object.entries(addressesFor(parts, key, settings)).every(
      ([name, url]) => secrets.adapter.env[name] === url,
    ) &&
    compared.every((key) => version.settings[key] === settings[key]) &&
    secrets.adapter.entrypoint === entrypoint &&
    secrets.adapter.convention === settings.convention &&
    (secrets.adapter.function?.timeoutSec === settings.timeoutSec ||
      !seesTimeout(version.loadReport.style)) &&
    isDeepStrictEqual(variablesOf(version, secrets), { env, secretEnv, buildEnv })
  );
}

function addressesFor(
  { internalUrl }: ServiceParts,
  key: ObjectKey,
  { canInvoke }: FunctionSpec,
): Record<string, string> {
  return canInvoke && internalUrl ? addressVariables(internalUrl, key.namespace) : {};
}

/** Stores a version that nothing runs yet. Its record comes before its Secrets, since recovery finds it by that. */
export async function stageVersion(
  parts: ServiceParts,
  { detaches, author, code }: DeployRequest,
  draft: Draft,
  stored: StoredFunction,
): Promise<VersionWithSecrets> {
  const current = await withSecrets(parts.store, stored.live?.version);
  const { key, entrypoint, style } = draft;
  const { env, secretEnv, buildEnv = {}, ...settings } = draft.settings;
  const before = current && variablesOf(current.version, current.secrets);
  const buildSecrets =
    unlessEmpty(buildEnv) && recordOfSecrets(buildEnv, before?.buildEnv, current?.version.buildSecrets);
  const identity = await identify(draft.code);
  const prepared = await parts.backend.prepare({ ...draft, identity, buildSecrets }, stored.live);
  // A function keeps its token from version to version, so that any of them can serve.
  const holder = keptVersions(stored).find(({ tokenHash }) => tokenHash === stored.live?.serving?.tokenHash);
  const token =
    settings.canInvoke && (tokenOf(await withSecrets(parts.store, holder)) ?? newFunctionToken(key));

  const record: VersionRecord = {
    format: 1,
    id: randomBytes(3).toString("hex"),
    number: nextNumber(stored),
    createdAt: new Date().toISOString(),
    createdBy: author?.actor,
    door: author?.door,
    changes: current && changesOf({ ...draft, identity }, current, numberOf(stored, current.version)),
    tokenHash: token && sha256Hex(token),
    invokerKey: randomBytes(16).toString("hex"),
    secrets: recordOfSecrets(secretEnv, before?.secretEnv, current?.version.secrets),
    buildSecrets,
    settings,
    keepsCode: code ? undefined : true,
    ...(detaches && prepared.needsBuild && { acceptedAt: Date.now(), settingsBefore: stored.live?.settings }),
  };
  const adapter: AdapterSettings = {
    format: 1,
    version: record.id,
    number: record.number,
    invokerKey: record.invokerKey,
    entrypoint,
    env: {
      ...env,
      ...secretEnv,
      ...addressesFor(parts, key, draft.settings),
      ...(token && { [TOKEN_VARIABLE]: token }),
    },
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

/** A function that was lost still has its versions. */
function nextNumber(stored: StoredFunction): number {
  const numbered = [
    ...keptVersions(stored),
    ...stored.versions.filter(({ state, number }) => state === "deployed" && number),
  ];
  return Math.max(0, ...numbered.map((version) => numberOf(stored, version))) + 1;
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
