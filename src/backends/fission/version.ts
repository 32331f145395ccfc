import { randomBytes } from "node:crypto";
import { type Package, Packages } from "#backends/fission/objects/kinds.ts";
import type { FunctionSpec } from "#functions/deploy-request.ts";
import { type AdapterSettings, SETTINGS_KEY } from "#languages/adapter.ts";
import { type Secret, Secrets } from "#store/core-kinds.ts";
import { annotations, labels, PLATFORM } from "#store/labels.ts";
import type { Labels, ObjectKey, ObjectStore } from "#store/store.ts";
import { parseJson } from "#support/json.ts";

/** The settings that can change without a new version, and hold nothing secret. */
export type OuterSettings = Omit<FunctionSpec, "env" | "secretEnv" | "buildEnv">;

/** Stored with a version's Package, so that another process can finish or undo its deploy. */
export interface Intent {
  format: 1;
  id: string;
  /** The adapter's entrypoint, which is what Fission loads. */
  functionName: string;
  secrets: { names: string[]; revision: string };
  /** Left out if the build has no variables. */
  buildSecrets?: { names: string[]; revision: string };
  settings: OuterSettings;
  /** Set, in milliseconds since the epoch, if the deploy is an attempt. */
  acceptedAt?: number;
}

/** An immutable Package and Secret that together make one state of a function. */
export interface Version {
  pkg: Package;
  intent: Intent;
  adapter: AdapterSettings;
  /** From a second Secret, which no function mounts. */
  buildEnv: Record<string, string>;
}

export function newVersionId(): string {
  return randomBytes(3).toString("hex");
}

/** The name of a version's Secret, and of the Function that tries it out. */
export function versionKey({ namespace, name }: ObjectKey, id: string): ObjectKey {
  return { namespace, name: `sless-${name}-${id}` };
}

/** The name of the Secret that holds the variables of a version's build. */
export function buildSecretKey(fn: ObjectKey, id: string): ObjectKey {
  return { ...fn, name: `${versionKey(fn, id).name}.build` };
}

export function partOf({ name }: ObjectKey): Labels {
  return { [labels.madeBy]: PLATFORM, [labels.function]: name };
}

export function intentOf(pkg: Package): Intent | undefined {
  const intent = Object(parseJson(pkg.metadata.annotations?.[annotations.intent]));
  return intent.format === 1 ? intent : undefined;
}

export function secretsOf(fn: ObjectKey, { intent, adapter, buildEnv }: Version): Secret[] {
  const secretWith = (key: ObjectKey, value: object): Secret => ({
    metadata: { namespace: key.namespace, name: key.name, labels: partOf(fn) },
    immutable: true,
    data: { [SETTINGS_KEY]: Buffer.from(JSON.stringify(value)).toString("base64") },
  });
  const own = secretWith(versionKey(fn, intent.id), adapter);
  return intent.buildSecrets ? [secretWith(buildSecretKey(fn, intent.id), buildEnv), own] : [own];
}

/** The version that this Package belongs to, if all its parts are still there. */
export async function versionOf(
  store: ObjectStore,
  fn: ObjectKey,
  pkg: Package,
): Promise<Version | undefined> {
  const intent = intentOf(pkg);
  if (!intent) return undefined;
  const read = async (key: ObjectKey): Promise<unknown> => {
    const secret = await store.get(Secrets, key);
    return parseJson(Buffer.from(secret?.data?.[SETTINGS_KEY] ?? "", "base64").toString());
  };
  const adapter = Object(await read(versionKey(fn, intent.id)));
  const buildEnv = intent.buildSecrets ? await read(buildSecretKey(fn, intent.id)) : {};
  return adapter.format === 1 && buildEnv ? { pkg, intent, adapter, buildEnv: Object(buildEnv) } : undefined;
}

export async function packagesOf(store: ObjectStore, fn: ObjectKey): Promise<Package[]> {
  return (await store.list(Packages, { namespace: fn.namespace, labels: partOf(fn) })).items;
}

export function isDeploying(pkg: Package): boolean {
  return pkg.metadata.labels?.[labels.deploying] === "true";
}

/** Tells a version's variables apart again; the adapter gets them as one set. */
export function variablesOf({ intent, adapter }: Version): Pick<FunctionSpec, "env" | "secretEnv"> {
  const { secret = [], plain = [] } = Object.groupBy(Object.entries(adapter.env), ([name]) =>
    intent.secrets.names.includes(name) ? "secret" : "plain",
  );
  return { env: Object.fromEntries(plain), secretEnv: Object.fromEntries(secret) };
}
