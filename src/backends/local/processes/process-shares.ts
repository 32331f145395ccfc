// How the machine's processes are shared between tenants, and between a tenant's functions.
import type { EngineLimits } from "#backends/local/limits.ts";
import { mayTakeSlot } from "#support/fair-slots.ts";
import type { FunctionPool } from "./function-pool.ts";
import type { Instance } from "./instance.ts";

type Limits = Pick<EngineLimits, "processes" | "processesPerNamespace">;

/** The share of each process limit that MinScale may hold, so that other functions can always run. */
const PINNED_SHARE = 0.75;

/** Whether the pool may start a process, and if it is at a limit, which other one must end first. */
export function findRoom(
  pool: FunctionPool,
  all: Instance[],
  limits: Limits,
): { victim?: Instance } | undefined {
  if (pool.instances.size >= pool.policy.minProcesses && !isWithinShare(pool, all, limits)) return undefined;
  const own = all.filter((instance) => instance.pool.namespace === pool.namespace);
  const isNamespaceFull = own.length >= limits.processesPerNamespace;
  if (!isNamespaceFull && all.length < limits.processes) return {};
  const victim = victimFor(pool, isNamespaceFull ? own : all);
  return victim && { victim };
}

/**
 * A tenant may start a process only while it has fewer at work than are free. So however many tenants are busy with long calls,
 * there is room for the next, until the machine is all but full.
 */
function isWithinShare({ namespace }: FunctionPool, all: Instance[], { processes }: Limits): boolean {
  const working = all.filter((instance) => instance.calls > 0 && !isPinned(instance));
  const free = processes - working.length - all.filter(isPinned).length;
  return mayTakeSlot(working.filter(({ pool }) => pool.namespace === namespace).length, free);
}

function isPinned({ pool, isRetired }: Instance): boolean {
  return !isRetired && pool.instances.size <= pool.policy.minProcesses;
}

/** One that is shutting down, or else the longest idle of the tenant that has the most. */
function victimFor(pool: FunctionPool, candidates: Instance[]): Instance | undefined {
  const heldBy = countsByTenant(candidates);
  // A Function that has calls waiting gives way only to one with no process, or to a tenant that has fewer.
  const givesWay = (other: FunctionPool): boolean =>
    other.waiters.size === 0 || pool.instances.size === 0 || heldBy(other) > heldBy(pool) + 1;
  const [idle] = [...new Set(candidates.map((instance) => instance.pool))]
    .filter((other) => other !== pool && givesWay(other))
    .flatMap((other) => other.spare(other.policy.minProcesses))
    .sort((a, b) => heldBy(b.pool) - heldBy(a.pool) || a.lastUsedAt - b.lastUsedAt);
  return (
    candidates.find((instance) => instance.isStopping) ??
    idle ??
    // WebSockets have no time limit, so they could otherwise keep a Function from ever starting.
    candidates.find((instance) => pool.instances.size === 0 && instance.calls === 0 && !instance.isIdle)
  );
}

/** The tenants with the fewest processes go first, and then their Functions with the fewest. */
export function inFairOrder(pools: Set<FunctionPool>, all: Set<Instance>): FunctionPool[] {
  if (pools.size === 1) return [...pools];
  const heldBy = countsByTenant(all);
  return [...pools].sort((a, b) => heldBy(a) - heldBy(b) || a.instances.size - b.instances.size);
}

export function mayPin({ namespace }: FunctionPool, all: Instance[], limits: Limits): boolean {
  const pinned = all.filter(({ pool, isStopping }) => pool.policy.minProcesses > 0 && !isStopping);
  const own = pinned.filter(({ pool }) => pool.namespace === namespace);
  return (
    pinned.length + 1 <= limits.processes * PINNED_SHARE &&
    own.length + 1 <= limits.processesPerNamespace * PINNED_SHARE
  );
}

function countsByTenant(instances: Iterable<Instance>): (pool: FunctionPool) => number {
  const groups = Map.groupBy(instances, ({ pool }) => pool.namespace);
  return ({ namespace }) => groups.get(namespace)?.length ?? 0;
}
