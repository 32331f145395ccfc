import type { LeaderWork } from "#store/lease-lock.ts";
import { mapInBatches, pause } from "#support/async.ts";
import { adoptedFunctionReaper } from "#tenants/adoption/reaper.ts";
import { environmentReaper } from "./environments.ts";
import { namespaceReaper } from "./namespaces.ts";
import { type Reaper, type ReaperContext, tasksFor } from "./reaper.ts";

export interface ReapersOptions extends ReaperContext {
  intervalMs: number;
  /** Runs the work only while this replica leads. Left out on one machine. */
  lead?: (work: LeaderWork) => Promise<void>;
}

/** Upkeep gives back the rights that the others need, and each of those may leave work for the next. */
const reapers: Reaper[] = [
  {
    name: "builds",
    findTasks: async ({ tenants }) => [
      { subject: "the build namespace", run: () => tenants.repairBuildNamespace() },
    ],
  },
  // This provisions tenants again, since one whose functions are only ever called never makes a request itself.
  {
    name: "upkeep",
    // Those that Fission has forgotten then share a restart.
    atOnce: 50,
    findTasks: async ({ tenants }) => tasksFor(await tenants.dueForRepair(), (name) => tenants.repair(name)),
  },
  // Expired functions, deploys that lost their process, and versions that no function needs.
  {
    name: "functions",
    async findTasks({ functions, tenants }) {
      // The provider makes the same objects with a kubeconfig, in namespaces that are not the tenants'.
      const keys = await functions.findUnsettled(tenants.list().map(({ namespace }) => namespace));
      return tasksFor(keys, (key) => functions.tryRecover(key));
    },
  },
  adoptedFunctionReaper,
  // The code and secrets that a request to the sless API had stored, or not yet removed, when it was cut off.
  {
    name: "changes",
    atOnce: 4,
    async findTasks({ tenants, resources }) {
      const namespaces = tenants.list().map(({ namespace }) => namespace);
      return tasksFor(namespaces, async (namespace) => resources?.prunePendingWrites(namespace));
    },
  },
  environmentReaper,
  namespaceReaper,
  // Invocations and logs that are past their age or their tenant's size cap.
  {
    name: "history",
    findTasks: async ({ history }) => [{ subject: "all tenants", run: () => history.prune() }],
  },
];

/** Makes a pass at once, and another after each interval. It has stopped once its Lease is given up. */
export function startReapers({ intervalMs, lead, ...context }: ReapersOptions): { stopped: Promise<void> } {
  const keepReaping: LeaderWork = async (signal) => {
    while (!signal.aborted) {
      await reapOnce({ ...context, signal });
      await pause(intervalMs, signal).catch(() => {});
    }
  };
  return { stopped: lead ? lead(keepReaping) : keepReaping(context.signal) };
}

/** Never fails: what goes wrong is logged, and tried again by the next pass. */
export async function reapOnce(context: ReaperContext): Promise<void> {
  const { signal, log } = context;
  for (const { name, atOnce = 1, findTasks } of reapers) {
    const attempt = async <T>(work: () => Promise<T>, subject?: string): Promise<T | undefined> => {
      try {
        return signal.aborted ? undefined : await work();
      } catch (err) {
        if (!signal.aborted) log.warn({ err, reaper: name, subject }, "Could not clean up; will try again");
        return undefined;
      }
    };
    const tasks = (await attempt(() => findTasks(context))) ?? [];
    await mapInBatches(tasks, atOnce, ({ run, subject }) => attempt(run, subject));
  }
}
