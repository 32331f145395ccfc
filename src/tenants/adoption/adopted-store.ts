import { Functions } from "#backends/fission/objects/kinds.ts";
import { Secrets } from "#store/core-kinds.ts";
import { annotations, expiryOf, labels } from "#store/labels.ts";
import {
  type ApiObject,
  hasLabels,
  type Kind,
  type Metadata,
  type ObjectStore,
  type Selection,
} from "#store/store.ts";
import { is, isShared } from "#tenants/visible.ts";
import { type Adoption, adoptedExpiryOf } from "./record.ts";

const OWNED = { [labels.tenantOwned]: "true" };

/**
 * Shows adopted objects with the marks that the platform would have put on them. The marks reach the store
 * only when the object is next written for a reason of its own.
 */
export function adoptedStore(
  store: ObjectStore,
  adoptionOf: (namespace: string) => Adoption | undefined,
): ObjectStore {
  /** The store cannot select by a label that is only shown. */
  function widened<S extends Selection>(selection: S): S {
    const { [labels.tenantOwned]: asksForOwned, ...others } = selection.labels ?? {};
    return asksForOwned && adoptionOf(selection.namespace ?? "")
      ? { ...selection, labels: others }
      : selection;
  }

  function marked<T extends ApiObject>(kind: Kind<T>, object: T): T {
    const adoption = adoptionOf(object.metadata.namespace);
    return adoption ? asAdopted(kind, object, adoption) : object;
  }

  return {
    async get(kind, key) {
      const object = await store.get(kind, key);
      return object && marked(kind, object);
    },
    async list(kind, selection = {}) {
      const { items, resourceVersion } = await store.list(kind, widened(selection));
      const shown = items.map((item) => marked(kind, item));
      return {
        items: shown.filter(({ metadata }) => hasLabels(metadata.labels, selection.labels)),
        resourceVersion,
      };
    },
    async *watch(kind, options) {
      const watched = widened(options);
      for await (const { type, object: stored } of store.watch(kind, watched)) {
        const object = marked(kind, stored);
        if (watched === options || hasLabels(object.metadata.labels, OWNED)) yield { type, object };
      }
    },
    create: (kind, object) => store.create(kind, object),
    update: (kind, object) => store.update(kind, object),
    updateStatus: (kind, object) => store.updateStatus(kind, object),
    separatesStatus: (kind) => store.separatesStatus(kind),
    delete: (kind, key, preconditions) => store.delete(kind, key, preconditions),
  };
}

function asAdopted<T extends ApiObject>(kind: Kind<T>, object: T, adoption: Adoption): T {
  if (isShared(kind) && adoption.owned.includes(object.metadata.uid ?? "")) {
    const data = is(Secrets, kind, object) ? object.data : undefined;
    const keys = Object.keys(data ?? {})
      .sort()
      .join(",");
    return withMarks(object, { labels: OWNED, annotations: keys ? { [annotations.dataKeys]: keys } : {} });
  }
  if (!is(Functions, kind, object)) return object;
  const expiry = adoptedExpiryOf(object, adoption);
  if (expiry === expiryOf(object)) return object;
  return withMarks(object, { annotations: { [annotations.expiresAt]: new Date(expiry).toISOString() } });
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
