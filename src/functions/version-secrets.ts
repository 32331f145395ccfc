// A version's variables are in two immutable Secrets: one that its instances mount, and one for its build.

import { type AdapterSettings, SETTINGS_KEY } from "#languages/adapter.ts";
import { START_SCRIPT_KEY, startScriptOf } from "#languages/servers/start-script.ts";
import { type Secret, Secrets } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { parseJson } from "#support/json.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { withoutSecrets } from "#support/quoting.ts";
import { PLATFORM_VARIABLES, TOKEN_VARIABLE } from "./function-token.ts";
import type { FunctionSpec } from "./spec.ts";
import { partOf, type Version, versionKey } from "./version.ts";

export interface VersionSecrets {
  adapter: AdapterSettings;
  buildEnv: Record<string, string>;
}

function buildSecretKey(fn: ObjectKey, id: string): ObjectKey {
  return { ...fn, name: `${versionKey(fn, id).name}.build` };
}

export async function storeSecrets(
  store: ObjectStore,
  { key, id, buildSecrets, settings }: Version,
  { adapter, buildEnv }: VersionSecrets,
): Promise<void> {
  const save = (secret: ObjectKey, files: Record<string, string>): Promise<Secret> =>
    ensure(store, Secrets, {
      metadata: { namespace: secret.namespace, name: secret.name, labels: partOf(key) },
      immutable: true,
      data: Object.fromEntries(
        Object.entries(files).map(([name, text]) => [name, Buffer.from(text).toString("base64")]),
      ),
    });
  if (buildSecrets) await save(buildSecretKey(key, id), { [SETTINGS_KEY]: JSON.stringify(buildEnv) });
  await save(versionKey(key, id), {
    [SETTINGS_KEY]: JSON.stringify(adapter),
    ...(settings.startCommand && { [START_SCRIPT_KEY]: startScriptOf(settings.startCommand, adapter) }),
  });
}

export async function readJsonSecret(store: ObjectStore, key: ObjectKey): Promise<unknown> {
  const secret = await store.get(Secrets, key);
  return parseJson(Buffer.from(secret?.data?.[SETTINGS_KEY] ?? "", "base64").toString());
}

/** Resolves to nothing if one of them is missing, as after a crash in the middle of staging. */
export async function readSecrets(
  store: ObjectStore,
  { key, id, buildSecrets }: Version,
): Promise<VersionSecrets | undefined> {
  if (!id) return undefined;
  const adapter = Object(await readJsonSecret(store, versionKey(key, id)));
  const buildEnv = buildSecrets ? await readJsonSecret(store, buildSecretKey(key, id)) : {};
  return adapter.format === 1 && buildEnv ? { adapter, buildEnv: Object(buildEnv) } : undefined;
}

export async function pruneSecrets(store: ObjectStore, key: ObjectKey, kept: Version[]): Promise<void> {
  const names = kept.flatMap(({ id }) => [versionKey(key, id).name, buildSecretKey(key, id).name]);
  const { items } = await store.list(Secrets, { namespace: key.namespace, labels: partOf(key) });
  for (const { metadata } of items) if (!names.includes(metadata.name)) await store.delete(Secrets, metadata);
}

export type Variables = Pick<FunctionSpec, "env" | "secretEnv" | "buildEnv">;

/** Separates plain variables from secret ones again. The adapter gets them as one set. */
export function variablesOf(
  { secrets, tokenHash }: Version,
  stored: VersionSecrets | undefined,
): Required<Variables> {
  const { secret = [], plain = [] } = Object.groupBy(Object.entries(stored?.adapter.env ?? {}), ([name]) => {
    if (tokenHash && PLATFORM_VARIABLES.includes(name)) return "platform";
    return secrets.names.includes(name) ? "secret" : "plain";
  });
  return {
    env: Object.fromEntries(plain),
    secretEnv: Object.fromEntries(secret),
    buildEnv: stored?.buildEnv ?? {},
  };
}

export interface VersionWithSecrets {
  version: Version;
  secrets: VersionSecrets;
}

export async function withSecrets(
  store: ObjectStore,
  version: Version | undefined,
): Promise<VersionWithSecrets | undefined> {
  const secrets = version && (await readSecrets(store, version));
  return version && secrets && { version, secrets };
}

export function tokenOf(source: VersionWithSecrets | undefined): string | undefined {
  return source?.version.tokenHash && source.secrets.adapter.env[TOKEN_VARIABLE];
}

/** Takes the version's secret values out of what its code has said. */
export function redacted(text: string, source: VersionWithSecrets): string {
  const values = Object.values(variablesOf(source.version, source.secrets).secretEnv);
  return withoutSecrets(text, [...values, tokenOf(source) ?? []].flat());
}

export function notLoaded(cause: string, source: VersionWithSecrets): Problem {
  return new Problem("load_failed", coded("function_does_not_load", { cause: redacted(cause, source) }));
}
