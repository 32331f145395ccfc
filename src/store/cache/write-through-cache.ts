import {
  type ApiObject,
  formatKey,
  isSelected,
  type Kind,
  type ObjectKey,
  type ObjectList,
  type ObjectStore,
  type Selection,
} from "#store/store.ts";

/** `object` is absent after deletion. The entry stays, so that a late event cannot bring the object back. */
interface Entry<T> {
  version: bigint;
  object?: T;
}

/** A watch can stall without failing, so an object that is being polled is reread from the store this often. */
const REVALIDATE_MS = 1000;

/**
 * Caches the selected objects of one kind. Unlike an `Informer`, it also receives our own writes, so it never
 * lags behind them. It stops when its watch fails, since readers can fall back to the store.
 */
export class WriteThroughCache<T extends ApiObject> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #goneUids = new Set<string | undefined>();
  readonly #revalidateAt = new Map<string, number>();
  readonly #loaded: Promise<void>;
  #resourceVersion?: string;
  #isBroken = false;

  constructor(
    private readonly store: ObjectStore,
    private readonly kind: Kind<T>,
    private readonly scope: Selection,
    private readonly signal: AbortSignal,
  ) {
    this.#loaded = this.#load().catch(() => this.#invalidate());
  }

  /** Returns undefined on a cache miss, and `{}` if the object is known not to exist. */
  async get(key: ObjectKey): Promise<{ object?: T } | undefined> {
    if (this.#isCurrent) await this.#revalidateIfDue(key);
    if (!this.#isCurrent) return undefined;
    const object = this.#entries.get(formatKey(key))?.object;
    if (this.#holds(object, this.scope)) return { object: structuredClone(object) };
    // The object may exist without the scope's labels.
    return this.scope.labels ? undefined : {};
  }

  /** The selection must be within the scope. Returns undefined if the cache is not current. */
  list(selection: Selection): ObjectList<T> | undefined {
    if (!this.#isCurrent) return undefined;
    const items = [...this.#entries]
      .filter(([, { object }]) => this.#holds(object, selection))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, { object }]) => object as T);
    return { items: structuredClone(items), resourceVersion: this.#resourceVersion ?? "" };
  }

  /** Caches an object from the store, unless a later version is known. */
  put(object: T, { isGone = false } = {}): void {
    const { resourceVersion = "" } = object.metadata;
    if (!/^\d+$/.test(resourceVersion)) {
      this.#invalidate();
      return;
    }
    const [key, version] = [formatKey(object.metadata), BigInt(resourceVersion)];
    const known = this.#entries.get(key)?.version ?? -1n;
    // The response to the write that removes the last finalizer has the same version as the deletion.
    if (isGone ? version < known : version <= known) return;
    this.#entries.set(key, { version, object: isGone ? undefined : structuredClone(object) });
  }

  /** Rereads an object after a write whose response does not show what is stored. It never throws. */
  async reread(key: ObjectKey): Promise<void> {
    await this.#loaded;
    if (this.#isBroken) return;
    const known = this.#entries.get(formatKey(key))?.object;
    try {
      const object = await this.store.get(this.kind, key);
      if (object) this.put(object);
      else if (known) this.#goneUids.add(known.metadata.uid);
    } catch {
      this.#invalidate();
    }
  }

  async #revalidateIfDue(key: ObjectKey): Promise<void> {
    const next = Date.now() + REVALIDATE_MS;
    if (Date.now() < this.#revalidateAt.getOrInsert(formatKey(key), next)) return;
    this.#revalidateAt.set(formatKey(key), next);
    await this.reread(key);
  }

  get #isCurrent(): boolean {
    return this.#resourceVersion !== undefined && !this.#isBroken;
  }

  #holds(object: T | undefined, selection: Selection): boolean {
    return Boolean(
      object && !this.#goneUids.has(object.metadata.uid) && isSelected(object.metadata, selection),
    );
  }

  async #load(): Promise<void> {
    const { items, resourceVersion } = await this.store.list(this.kind, this.scope);
    for (const object of items) this.put(object);
    this.#resourceVersion = resourceVersion;
    const invalidate = (): void => this.#invalidate();
    this.#watch(resourceVersion).then(invalidate, invalidate);
  }

  async #watch(resourceVersion: string): Promise<void> {
    const options = { ...this.scope, resourceVersion, signal: this.signal };
    for await (const { type, object } of this.store.watch(this.kind, options)) {
      this.put(object, { isGone: type === "DELETED" });
      this.#resourceVersion = object.metadata.resourceVersion;
    }
  }

  #invalidate(): void {
    this.#isBroken = true;
  }
}
