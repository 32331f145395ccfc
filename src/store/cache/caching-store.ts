import {
  type ApiObject,
  hasLabels,
  type Kind,
  type Labels,
  type ObjectKey,
  type ObjectList,
  type ObjectStore,
  type Preconditions,
  type Selection,
  type WatchEvent,
  type WatchOptions,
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

/**
 * Serves reads from a list and a watch once a short run has read many objects one by one. Its own writes are
 * visible at once, and others' when the watch delivers them. If the list or watch fails, reads go to the store.
 */
export class CachingStore implements ObjectStore {
  constructor(
    private readonly store: ObjectStore,
    private readonly options: CacheOptions,
    private readonly slots = new Map<string, CacheSlot>(),
  ) {}

  /** Returns a store that never reads from the cache. Its writes still update the cache at once. */
  readingDirectly(): ObjectStore {
    return new CachingStore(this.store, { ...this.options, kinds: new Map() }, this.slots);
  }

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    const known = await this.#cacheToRead(kind, key)?.get(key);
    return known ? known.object : this.store.get(kind, key);
  }

  /** A watch from this list's version misses nothing, but may repeat our own latest writes. */
  async list<T extends ApiObject>(kind: Kind<T>, selection: Selection = {}): Promise<ObjectList<T>> {
    const isCacheable = hasLabels(selection.labels, this.options.kinds.get(kind)?.labels);
    const known = isCacheable && this.#cacheToRead(kind, selection)?.list(selection);
    return known || this.store.list(kind, selection);
  }

  create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writeThrough(kind, object.metadata, this.store.create(kind, object));
  }

  update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writeThrough(kind, object.metadata, this.store.update(kind, object));
  }

  updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#writeThrough(kind, object.metadata, this.store.updateStatus(kind, object));
  }

  separatesStatus(kind: Kind): Promise<boolean> {
    return this.store.separatesStatus(kind);
  }

  delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean> {
    return this.store.delete(kind, key, preconditions).finally(() => this.#reread(kind, key));
  }

  watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncIterable<WatchEvent<T>> {
    return this.store.watch(kind, options);
  }

  async #writeThrough<T extends ApiObject>(kind: Kind<T>, key: ObjectKey, write: Promise<T>): Promise<T> {
    try {
      const object = await write;
      for (const cache of this.#cachesOf(kind, key)) cache.put(object);
      // The write may have removed the last finalizer.
      if (object.metadata.deletionTimestamp) await this.#reread(kind, key);
      return object;
    } catch (error) {
      // The write was based on a stale read, or it succeeded and the response was lost.
      await this.#reread(kind, key);
      throw error;
    }
  }

  async #reread(kind: Kind, key: ObjectKey): Promise<void> {
    await Promise.all(this.#cachesOf(kind, key).map((cache) => cache.reread(key)));
  }

  #cachesOf(kind: Kind, { namespace }: ObjectKey): WriteThroughCache<ApiObject>[] {
    return [namespace, undefined].flatMap((it) => this.slots.get(slotKey(kind, it))?.cache ?? []);
  }

  #cacheToRead<T extends ApiObject>(
    kind: Kind<T>,
    { namespace, name }: Partial<ObjectKey>,
  ): WriteThroughCache<T> | undefined {
    const { kinds, directReads, signal } = this.options;
    const cacheable = kinds.get(kind);
    if (!cacheable) return undefined;
    const slot = this.slots.getOrInsert(slotKey(kind, namespace), { lists: 0, namesRead: new Set() });
    if (name === undefined) slot.lists++;
    else slot.namesRead.add(name);
    if (slot.lists + slot.namesRead.size > directReads)
      slot.cache ??= new WriteThroughCache(this.store, kind, { ...cacheable, namespace }, signal);
    return slot.cache as WriteThroughCache<T> | undefined;
  }
}

function slotKey({ apiVersion, plural }: Kind, namespace = ""): string {
  return `${apiVersion}/${plural}/${namespace}`;
}
