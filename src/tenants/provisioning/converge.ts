import { isDeepStrictEqual } from "node:util";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, Kind, Metadata, ObjectStore } from "#store/store.ts";
import { ensure, retryOnConflict } from "#store/writes.ts";

export function platformMade(namespace: string, name: string): Metadata {
  return { namespace, name, labels: { [labels.madeBy]: PLATFORM } };
}

/** Makes the object, or gives the stored one the wanted fields. Its metadata and other fields stay. */
export function converge<T extends ApiObject>(store: ObjectStore, kind: Kind<T>, wanted: T): Promise<void> {
  return retryOnConflict(async () => {
    const current = await ensure(store, kind, wanted);
    const next = { ...current, ...wanted, metadata: current.metadata };
    if (!isDeepStrictEqual(next, current)) await store.update(kind, next);
  });
}
