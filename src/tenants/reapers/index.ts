import type { LeaderWork } from "#store/lease-lock.ts";
import { pause } from "#support/async.ts";
import { adoptedFunctionReaper } from "#tenants/adoption/reaper.ts";
import { changeReaper } from "./changes.ts";
import { environmentReaper } from "./environments.ts";
import { functionReaper } from "./functions.ts";
import { historyReaper } from "./history.ts";
import { namespaceReaper } from "./namespaces.ts";
import type { Reaper, ReaperContext } from "./reaper.ts";
import { upkeep } from "./upkeep.ts";

export interface ReapersOptions extends ReaperContext {
  intervalMs: number;
  /** Runs the work only while this replica leads. Left out on one machine. */
  lead?: (work: LeaderWork) => Promise<void>;
}

export interface Reapers {
  /** Resolves after the signal aborts, once the chore in hand has ended and the Lease is given up. */
  stopped: Promise<void>;
}

/** Upkeep gives back the rights that the others need, and each of those may leave work for the next. */
const reapers: Reaper[] = [
  upkeep,
  functionReaper,
  adoptedFunctionReaper,
  changeReaper,
  environmentReaper,
  namespaceReaper,
  historyReaper,
];

/** Makes a pass at once, and another after each interval. */
export function startReapers({ intervalMs, lead, ...context }: ReapersOptions): Reapers {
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
    while (tasks.length > 0) {
      await Promise.all(tasks.splice(0, atOnce).map(({ run, subject }) => attempt(run, subject)));
    }
  }
}
