// Kubernetes cannot collect images or uploads. So the functions that may have some are listed in a ConfigMap for each
// tenant, which is in the builds' namespace and outlives the tenant's own.

import { type ConfigMap, ConfigMaps } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure, retryOnConflict } from "#store/writes.ts";
import { inRole, TENANT } from "./kinds.ts";

export class Inventory {
  constructor(
    private readonly store: ObjectStore,
    private readonly home: string,
  ) {}

  read(namespace: string): Promise<ConfigMap | undefined> {
    return this.store.get(ConfigMaps, inventoryKeyOf(this.home, namespace));
  }

  /** Each function's value is the id of a version of it, so that every new version shows as a change. */
  async add(namespace: string, functions: Record<string, string>): Promise<void> {
    const metadata = {
      ...inventoryKeyOf(this.home, namespace),
      labels: { ...inRole("inventory"), [TENANT]: namespace },
    };
    await retryOnConflict(async () => {
      const current = await ensure(this.store, ConfigMaps, { metadata, data: functions });
      if (Object.entries(functions).some(([name, id]) => current.data?.[name] !== id))
        await this.store.update(ConfigMaps, { ...current, data: { ...current.data, ...functions } });
    });
  }

  async removeFunction({ namespace, name }: ObjectKey): Promise<void> {
    await retryOnConflict(async () => {
      const current = await this.read(namespace);
      if (current?.data && delete current.data[name]) await this.store.update(ConfigMaps, current);
    });
  }

  /** Fails with `conflict` if a function was added since it was read. */
  async remove({ metadata }: ConfigMap): Promise<void> {
    await this.store.delete(ConfigMaps, metadata, { resourceVersion: metadata.resourceVersion });
  }
}

export function inventoryKeyOf(home: string, tenant: string): ObjectKey {
  return { namespace: home, name: `inventory-${tenant}` };
}
