import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import { deletePlain, removeTriggersOf } from "#backends/fission/removal.ts";
import { isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { type Reaper, type ReaperContext, tasksFor } from "#tenants/reapers/reaper.ts";
import { adoptedExpiryOf } from "./record.ts";

/** Plain functions that an earlier tool gave an expiry time. They go as if their owner had deleted them. */
export const adoptedFunctionReaper: Reaper = {
  name: "adopted",
  async findTasks(context) {
    const { store, tenants } = context;
    if (!tenants.list().some(({ namespace }) => tenants.adoptionOf(namespace)?.expiryAnnotation)) return [];
    const expired = (await store.list(Functions)).items.filter((fn) => hasExpired(fn, context));
    const keys = expired.map(({ metadata: { namespace, name } }) => ({ namespace, name }));
    return tasksFor(keys, (key) => removeIfExpired(context, key));
  },
};

function hasExpired(fn: FissionFunction, { tenants }: ReaperContext): boolean {
  if (fn.metadata.deletionTimestamp) return false;
  const adoption = tenants.adoptionOf(fn.metadata.namespace);
  return (
    adoption?.expiryAnnotation !== undefined && !isSimple(fn) && adoptedExpiryOf(fn, adoption) <= Date.now()
  );
}

async function removeIfExpired(context: ReaperContext, key: ObjectKey): Promise<void> {
  const { store, lock, history, log } = context;
  await lock.run(formatKey(key), async () => {
    const fn = await store.get(Functions, key);
    if (!fn || !hasExpired(fn, context)) return;
    await removeTriggersOf(store, key);
    await deletePlain(context, fn);
    log.info({ ...key }, "Removed an expired function");
    await history.forget(key.namespace, key.name);
  });
}
