import {
  type ApiObject,
  hasLabels,
  type Kind,
  type Labels,
  type ObjectKey,
  type ObjectStore,
} from "#store/store.ts";
import { WriteThroughCache } from "./write-through-cache.ts";

interface CacheOptions {
  /** The kinds that may be cached. If labels are given, only objects with those labels are cached. */
  kinds: Map<Kind, { labels?: Labels }>;
  /** How many reads of one kind go to the store before it is cached. Repeated gets of one name count once. */
  directReads: number;
  signal: AbortSignal;
}

/** The read counts and cache of one kind, in one namespace or in all. */
interface CacheSlot {
  lists: number;
  namesRead: Set<string>;
  cache?: WriteThroughCache<ApiObject>;
}

export interface CachingStore extends ObjectStore {
  /** Returns a store that never reads from the cache. Its writes still update the cache at once. */
  readingDirectly(): ObjectStore;
}

/**
 * Serves reads from a list and a watch once a short run has read many objects one by one. Its own writes are
 * visible at once, and others' when the watch delivers them. If the list or watch fails, reads go to the store.
 */
export function cachingStore(store: ObjectStore, options: CacheOptions): CachingStore {
  const slots = new Map<string, CacheSlot>();

  async function writeThrough<T extends ApiObject>(
    kind: Kind<T>,
    key: ObjectKey,
    write: Promise<T>,
  ): Promise<T> {
    try {
      const object = await write;
      for (const cache of cachesOf(kind, key)) cache.put(object);
      // The write may have removed the last finalizer.
      if (object.metadata.deletionTimestamp) await reread(kind, key);
      return object;
    } catch (error) {
      // The write was based on a stale read, or it succeeded and the response was lost.
      await reread(kind, key);
      throw error;
    }
  }

  async function reread(kind: Kind, key: ObjectKey): Promise<void> {
    await Promise.all(cachesOf(kind, key).map((cache) => cache.reread(key)));
  }

  function cachesOf(kind: Kind, { namespace }: ObjectKey): WriteThroughCache<ApiObject>[] {
    return [namespace, undefined].flatMap((it) => slots.get(slotKey(kind, it))?.cache ?? []);
  }

  function cacheToRead<T extends ApiObject>(
    kind: Kind<T>,
    { namespace, name }: Partial<ObjectKey>,
  ): WriteThroughCache<T> | undefined {
    const { kinds, directReads, signal } = options;
    const cacheable = kinds.get(kind);
    if (!cacheable) return undefined;
    const slot = slots.getOrInsert(slotKey(kind, namespace), { lists: 0, namesRead: new Set() });
    if (name === undefined) slot.lists++;
    else slot.namesRead.add(name);
    if (slot.lists + slot.namesRead.size > directReads)
      slot.cache ??= new WriteThroughCache(store, kind, { ...cacheable, namespace }, signal);
    return slot.cache as WriteThroughCache<T> | undefined;
  }

  const direct: ObjectStore = {
    get: (kind, key) => store.get(kind, key),
    list: (kind, selection) => store.list(kind, selection),
    create: (kind, object) => writeThrough(kind, object.metadata, store.create(kind, object)),
    update: (kind, object) => writeThrough(kind, object.metadata, store.update(kind, object)),
    updateStatus: (kind, object) => writeThrough(kind, object.metadata, store.updateStatus(kind, object)),
    separatesStatus: (kind) => store.separatesStatus(kind),
    delete: (kind, key, preconditions) =>
      store.delete(kind, key, preconditions).finally(() => reread(kind, key)),
    watch: (kind, watched) => store.watch(kind, watched),
  };
  return {
    ...direct,
    readingDirectly: () => direct,
    async get(kind, key) {
      const known = await cacheToRead(kind, key)?.get(key);
      return known ? known.object : store.get(kind, key);
    },
    /** A watch from this list's version misses nothing, but may repeat our own latest writes. */
    async list(kind, selection = {}) {
      const isCacheable = hasLabels(selection.labels, options.kinds.get(kind)?.labels);
      const known = isCacheable && cacheToRead(kind, selection)?.list(selection);
      return known || store.list(kind, selection);
    },
  };
}

function slotKey({ apiVersion, plural }: Kind, namespace = ""): string {
  return `${apiVersion}/${plural}/${namespace}`;
}
