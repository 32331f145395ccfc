import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { isPlatformMade } from "#store/labels.ts";
import type { ApiObject } from "#store/store.ts";
import { isLeaving, recordOf, type TenantRecord } from "#tenants/provisioning/tenant-record.ts";
import { type Reaper, type ReaperContext, tasksFor } from "./reaper.ts";

const DAY_MS = 86_400_000;

/** Tenants that have nothing and have done nothing for long, and removals that lost their process. */
export const namespaceReaper: Reaper = {
  name: "namespaces",
  async findTasks(context) {
    const { tenants } = context;
    const away = tenants.list().flatMap((record) => (hasBeenAway(record, context) ? record.namespace : []));
    return [
      ...tasksFor(tenants.leaving(), (name) => removeIf(context, name, async (stored) => isLeaving(stored))),
      ...tasksFor(away, (name) => removeIfIdle(context, name)),
    ];
  },
};

async function removeIfIdle(context: ReaperContext, namespace: string): Promise<void> {
  // Most tenants that are away have functions, and finding that out needs no lock.
  if (!(await isUnused(context, namespace))) return;
  await removeIf(
    context,
    namespace,
    async (stored) =>
      isPlatformMade(stored) && hasBeenAway(recordOf(stored), context) && isUnused(context, namespace),
  );
}

async function removeIf(
  { tenants, history, log }: ReaperContext,
  namespace: string,
  isUnwanted: (stored: ApiObject) => Promise<boolean>,
): Promise<void> {
  if (!(await tenants.removeIf(namespace, isUnwanted))) return;
  log.info({ namespace }, "Removed a tenant");
  await history.forget(namespace);
}

function hasBeenAway({ suspended, lastActiveAt }: TenantRecord, context: ReaperContext): boolean {
  return !suspended && isLongAgo(Date.parse(lastActiveAt), context);
}

async function isUnused(context: ReaperContext, namespace: string): Promise<boolean> {
  const { store, history, workloadKinds = [] } = context;
  for (const kind of [Functions, Packages, ...workloadKinds]) {
    if ((await store.list<ApiObject>(kind, { namespace })).items.length > 0) return false;
  }
  return isLongAgo((await history.lastCallAt(namespace)) ?? 0, context);
}

function isLongAgo(time: number, { namespaceTtlDays }: ReaperContext): boolean {
  return namespaceTtlDays > 0 && Date.now() - time >= namespaceTtlDays * DAY_MS;
}
