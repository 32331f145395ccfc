import { labels } from "#store/labels.ts";
import type {
  ApiObject,
  Kind,
  ObjectKey,
  ObjectList,
  ObjectStore,
  Preconditions,
  Selection,
  WatchEvent,
  WatchOptions,
} from "#store/store.ts";
import { changed, notFound } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import type { Admission } from "./admission.ts";
import type { CountLimits } from "./count-limits.ts";
import { renameKeys, tenantPrefixing } from "./tenant-prefixing.ts";
import { isShared, isVisible, toStored, toVisible } from "./visible.ts";

export interface TenantStoreParts {
  store: ObjectStore;
  admission: Admission;
  lock: Lock;
  limits: CountLimits;
}

/** The store as one tenant has it: its own namespace, in its own words, behind the allowlist. */
export class TenantStore implements ObjectStore {
  constructor(
    private readonly namespace: string,
    private readonly parts: TenantStoreParts,
  ) {}

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    const stored = await this.#stored(kind, key);
    return stored && toVisible(kind, stored);
  }

  async list<T extends ApiObject>(kind: Kind<T>, selection: Selection = {}): Promise<ObjectList<T>> {
    const { items, resourceVersion } = await this.parts.store.list(kind, this.#narrowed(kind, selection));
    return { items: items.map((item) => toVisible(kind, item)), resourceVersion };
  }

  async create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    this.#checkNamespace(object.metadata.namespace);
    return this.#admitted(kind, object, undefined, (stored) => this.parts.store.create(kind, stored));
  }

  async update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const current = await this.#existing(kind, object.metadata);
    return this.#admitted(kind, object, current, (stored) => this.parts.store.update(kind, stored));
  }

  async updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const current = await this.#existing(kind, object.metadata);
    return this.#admitted(kind, object, current, (stored) => this.parts.store.updateStatus(kind, stored));
  }

  separatesStatus(kind: Kind): Promise<boolean> {
    return this.parts.store.separatesStatus(kind);
  }

  async delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean> {
    const current = await this.#stored(kind, key);
    if (!current) return false;
    this.parts.admission.admitChangeOf(current);
    return this.parts.store.delete(kind, key, { uid: current.metadata.uid, ...preconditions });
  }

  async *watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    const events = this.parts.store.watch(kind, { ...options, ...this.#narrowed(kind, options) });
    for await (const { type, object } of events) yield { type, object: toVisible(kind, object) };
  }

  /** The checks look at the tenant's other objects, so no other write of its may come in between. */
  #admitted<T extends ApiObject>(
    kind: Kind<T>,
    object: T,
    current: T | undefined,
    write: (stored: T) => Promise<T>,
  ): Promise<T> {
    return this.parts.lock.run(this.namespace, async () => {
      await this.parts.admission.admit(kind, object, current && toVisible(kind, current));
      if (!current) await this.parts.limits.admit(kind, object.metadata);
      return toVisible(kind, await write(toStored(kind, object, current)));
    });
  }

  async #stored<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    this.#checkNamespace(key.namespace);
    const stored = await this.parts.store.get(kind, key);
    return stored && isVisible(kind, stored) ? stored : undefined;
  }

  /** The object that the write was based on: what is judged against must be what is replaced. */
  async #existing<T extends ApiObject>(kind: Kind<T>, written: T["metadata"]): Promise<T> {
    const current = await this.#stored(kind, written);
    if (!current) throw notFound(kind, written);
    this.parts.admission.admitChangeOf(current);
    if (written.resourceVersion && written.resourceVersion !== current.metadata.resourceVersion)
      throw changed(kind, written);
    return current;
  }

  #narrowed(kind: Kind, { namespace = this.namespace, labels: asked }: Selection): Selection {
    this.#checkNamespace(namespace);
    const own = isShared(kind) ? { [labels.tenantOwned]: "true" } : undefined;
    return { namespace, labels: { ...renameKeys(asked, tenantPrefixing.storedLabel), ...own } };
  }

  #checkNamespace(namespace: string): void {
    if (namespace !== this.namespace)
      throw new Problem("forbidden", `This token is for the namespace ${this.namespace} only.`);
  }
}
