import { Functions } from "#backends/fission/objects/kinds.ts";
import { Secrets } from "#store/core-kinds.ts";
import { annotations, expiryOf, labels } from "#store/labels.ts";
import {
  type ApiObject,
  isSelected,
  type Kind,
  type Metadata,
  type ObjectKey,
  type ObjectList,
  type ObjectStore,
  type Preconditions,
  type Selection,
  type WatchEvent,
  type WatchOptions,
} from "#store/store.ts";
import { is, isShared } from "#tenants/visible.ts";
import { type Adoption, adoptedExpiryOf } from "./record.ts";

/**
 * Shows adopted objects with the marks that the platform would have put on them. The marks reach the store
 * only when the object is next written for a reason of its own.
 */
export class AdoptedStore implements ObjectStore {
  constructor(
    private readonly store: ObjectStore,
    private readonly adoptionOf: (namespace: string) => Adoption | undefined,
  ) {}

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    const object = await this.store.get(kind, key);
    return object && this.#marked(kind, object);
  }

  async list<T extends ApiObject>(kind: Kind<T>, selection: Selection = {}): Promise<ObjectList<T>> {
    const { items, resourceVersion } = await this.store.list(kind, this.#widened(selection));
    const marked = items.map((item) => this.#marked(kind, item));
    return { items: marked.filter((item) => hasLabels(item, selection)), resourceVersion };
  }

  async *watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    const widened = this.#widened(options);
    for await (const event of this.store.watch(kind, widened)) {
      const object = this.#marked(kind, event.object);
      if (widened === options || isOwned(object)) yield { ...event, object };
    }
  }

  create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.store.create(kind, object);
  }

  update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.store.update(kind, object);
  }

  updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.store.updateStatus(kind, object);
  }

  separatesStatus(kind: Kind): Promise<boolean> {
    return this.store.separatesStatus(kind);
  }

  delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean> {
    return this.store.delete(kind, key, preconditions);
  }

  /** The store cannot select by a label that is only shown. */
  #widened<S extends Selection>(selection: S): S {
    const { [labels.tenantOwned]: asksForOwned, ...others } = selection.labels ?? {};
    return asksForOwned && this.adoptionOf(selection.namespace ?? "")
      ? { ...selection, labels: others }
      : selection;
  }

  #marked<T extends ApiObject>(kind: Kind<T>, object: T): T {
    const adoption = this.adoptionOf(object.metadata.namespace);
    if (!adoption) return object;
    if (isShared(kind) && adoption.owned.includes(object.metadata.uid ?? "")) {
      const keys =
        is(Secrets, kind, object) &&
        Object.keys(object.data ?? {})
          .sort()
          .join(",");
      return withMarks(object, {
        labels: { [labels.tenantOwned]: "true" },
        annotations: keys ? { [annotations.dataKeys]: keys } : {},
      });
    }
    if (!is(Functions, kind, object)) return object;
    const expiry = adoptedExpiryOf(object, adoption);
    if (expiry === expiryOf(object)) return object;
    return withMarks(object, { annotations: { [annotations.expiresAt]: new Date(expiry).toISOString() } });
  }
}

function hasLabels({ metadata }: ApiObject, { labels }: Selection): boolean {
  return isSelected(metadata, { labels });
}

function isOwned(object: ApiObject): boolean {
  return hasLabels(object, { labels: { [labels.tenantOwned]: "true" } });
}

function withMarks<T extends ApiObject>(object: T, marks: Pick<Metadata, "labels" | "annotations">): T {
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...marks.labels },
      annotations: { ...metadata.annotations, ...marks.annotations },
    },
  };
}
