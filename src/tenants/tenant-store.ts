import { labels } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore, Selection } from "#store/store.ts";
import { changed, notFound } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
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
export function tenantStore(
  namespace: string,
  { store, admission, lock, limits }: TenantStoreParts,
): ObjectStore {
  /** The checks look at the tenant's other objects, so no other write of its may come in between. */
  function admitted<T extends ApiObject>(
    write: "create" | "update" | "updateStatus",
    kind: Kind<T>,
    object: T,
    current?: T,
  ): Promise<T> {
    return lock.run(namespace, async () => {
      await admission.admit(kind, object, current && toVisible(kind, current));
      if (!current) await limits.admit(kind, object.metadata);
      return toVisible(kind, await store[write](kind, toStored(kind, object, current)));
    });
  }

  async function find<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    checkNamespace(key.namespace);
    const stored = await store.get(kind, key);
    return stored && isVisible(kind, stored) ? stored : undefined;
  }

  /** The object that the write was based on: what is judged against must be what is replaced. */
  async function existing<T extends ApiObject>(kind: Kind<T>, { metadata: written }: T): Promise<T> {
    const current = await find(kind, written);
    if (!current) throw notFound(kind, written);
    admission.admitChangeOf(current);
    if (written.resourceVersion && written.resourceVersion !== current.metadata.resourceVersion)
      throw changed(kind, written);
    return current;
  }

  function narrowed(kind: Kind, { namespace: asked = namespace, labels: wanted }: Selection): Selection {
    checkNamespace(asked);
    const own = isShared(kind) ? { [labels.tenantOwned]: "true" } : undefined;
    return { namespace, labels: { ...renameKeys(wanted, tenantPrefixing.storedLabel), ...own } };
  }

  function checkNamespace(asked: string): void {
    if (asked !== namespace) throw new Problem("forbidden", coded("other_namespace", { namespace }));
  }

  return {
    async get(kind, key) {
      const stored = await find(kind, key);
      return stored && toVisible(kind, stored);
    },
    async list(kind, selection = {}) {
      const { items, resourceVersion } = await store.list(kind, narrowed(kind, selection));
      return { items: items.map((item) => toVisible(kind, item)), resourceVersion };
    },
    async create(kind, object) {
      checkNamespace(object.metadata.namespace);
      return admitted("create", kind, object);
    },
    update: async (kind, object) => admitted("update", kind, object, await existing(kind, object)),
    updateStatus: async (kind, object) =>
      admitted("updateStatus", kind, object, await existing(kind, object)),
    separatesStatus: (kind) => store.separatesStatus(kind),
    async delete(kind, key, preconditions) {
      const current = await find(kind, key);
      if (!current) return false;
      admission.admitChangeOf(current);
      return store.delete(kind, key, { uid: current.metadata.uid, ...preconditions });
    },
    async *watch(kind, options) {
      const events = store.watch(kind, { ...options, ...narrowed(kind, options) });
      for await (const { type, object } of events) yield { type, object: toVisible(kind, object) };
    },
  };
}
