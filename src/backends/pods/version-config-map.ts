// With the pods driver a version is a ConfigMap that holds its record, and its code is among the uploads.

import {
  partOf,
  type Version,
  type VersionRecord,
  type VersionStatus,
  versionKey,
} from "#functions/version.ts";
import { type ConfigMap, ConfigMaps } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure, getExisting, modify } from "#store/writes.ts";
import { inRole } from "./kinds.ts";
import type { Recipe } from "./recipe.ts";

/** A stored format. A version of release 0.1.20 has no recipe, and may have no code. */
export type PodsRecord = VersionRecord &
  VersionStatus &
  Pick<Version, "code" | "image" | "buildWait"> &
  Recipes;

interface Recipes {
  recipe?: Recipe;
  /** Set while its image is being built again. */
  nextRecipe?: Recipe;
}

/** With the uid of its ConfigMap. */
export type PodsVersion = Version & Recipes & { uid?: string };

const RECORD_KEY = "version.json";

export function codeFolderOf({ namespace, name }: ObjectKey): string {
  return `${namespace}/versions/${name}/`;
}

export function codeKeyOf(fn: ObjectKey, hash: string): string {
  return `${codeFolderOf(fn)}${hash}.zip`;
}

/** What its build downloads. It is there only while that runs. */
export function sourceKeyOf({ key, id }: Version): string {
  return `${codeFolderOf(key)}source-${id}.zip`;
}

function recordIn({ data }: ConfigMap): PodsRecord {
  return JSON.parse(data?.[RECORD_KEY] ?? "");
}

function versionOf(map: ConfigMap): PodsVersion {
  const { namespace, name, uid, labels: marks } = map.metadata;
  const record = recordIn(map);
  const build = record.image ? "succeeded" : record.state === "failed" ? "failed" : "running";
  return { ...record, key: { namespace, name: marks?.[labels.function] ?? "" }, name, uid, build };
}

export async function createVersion(store: ObjectStore, fn: ObjectKey, record: PodsRecord): Promise<Version> {
  const metadata = { ...versionKey(fn, record.id), labels: { ...partOf(fn), ...inRole("version") } };
  return versionOf(
    await ensure(store, ConfigMaps, { metadata, data: { [RECORD_KEY]: JSON.stringify(record) } }),
  );
}

/** Those of one function, or of all in the namespace. */
export async function listVersions(
  store: ObjectStore,
  namespace: string,
  fn?: ObjectKey,
): Promise<PodsVersion[]> {
  const { items } = await store.list(ConfigMaps, {
    namespace,
    labels: { ...inRole("version"), ...(fn && partOf(fn)) },
  });
  return items.map(versionOf);
}

export async function findVersion(store: ObjectStore, key: ObjectKey): Promise<PodsVersion | undefined> {
  const map = await store.get(ConfigMaps, key);
  return map && versionOf(map);
}

export async function readVersion(store: ObjectStore, { key, id }: Version): Promise<PodsVersion> {
  return versionOf(await getExisting(store, ConfigMaps, versionKey(key, id)));
}

export async function updateRecord(
  store: ObjectStore,
  { key, id }: Version,
  changes: Partial<PodsRecord>,
): Promise<void> {
  await modify(store, ConfigMaps, versionKey(key, id), (map) => {
    const record = recordIn(map);
    const failure =
      (changes.state ?? record.state) === "failed" ? (record.failure ?? changes.failure) : undefined;
    map.data = { [RECORD_KEY]: JSON.stringify({ ...record, ...changes, failure }) };
  });
}
