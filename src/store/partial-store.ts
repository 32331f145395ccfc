import { untilAborted } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { UnknownPath } from "./kubernetes/failures.ts";
import type { Kind, ObjectStore } from "./store.ts";

/** An API group that a cluster may lack: one of its kinds, and what to tell whoever writes to it. */
export interface OptionalGroup {
  kind: Kind;
  advice: string;
}

export interface PartialStore extends ObjectStore {
  serves(kind: Kind): boolean;
}

/** Wraps a cluster on which a group may not be installed. If it is not, it reads as empty and refuses writes. */
export async function partialStore(store: ObjectStore, group: OptionalGroup): Promise<PartialStore> {
  const hasGroup = await isInstalled(store, group.kind);
  const serves = ({ apiVersion }: Kind): boolean => hasGroup || apiVersion !== group.kind.apiVersion;
  function writable(kind: Kind): ObjectStore {
    if (!serves(kind)) throw new Problem("bad_request", group.advice);
    return store;
  }
  return {
    serves,
    get: async (kind, key) => (serves(kind) ? store.get(kind, key) : undefined),
    list: async (kind, options) =>
      serves(kind) ? store.list(kind, options) : { items: [], resourceVersion: "0" },
    create: async (kind, object) => writable(kind).create(kind, object),
    update: async (kind, object) => writable(kind).update(kind, object),
    updateStatus: async (kind, object) => writable(kind).updateStatus(kind, object),
    separatesStatus: async (kind) => serves(kind) && store.separatesStatus(kind),
    delete: async (kind, key, preconditions) => serves(kind) && store.delete(kind, key, preconditions),
    async *watch(kind, options) {
      if (serves(kind)) yield* store.watch(kind, options);
      else await untilAborted(options.signal);
    },
  };
}

async function isInstalled(store: ObjectStore, kind: Kind): Promise<boolean> {
  try {
    await store.list(kind, { labels: { "sless.io/none": "" } });
    return true;
  } catch (error) {
    if (error instanceof UnknownPath) return false;
    throw error;
  }
}
