import { formatKey, type Kind, type ObjectKey, type ObjectStore } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import type { Tenants } from "#tenants/tenants.ts";

export interface Recoverer {
  findUnsettled(namespaces: string[]): Promise<ObjectKey[]>;
  /** Deals with a TTL that has ended, a deploy that lost its process, and leftovers. It skips a function that is busy. */
  tryRecover(key: ObjectKey): Promise<unknown>;
}

export interface CallHistory {
  /** In milliseconds since the epoch. */
  lastCallAt(namespace: string): Promise<number | undefined>;
  prune(): Promise<unknown>;
  forget(namespace: string, name?: string): Promise<unknown>;
}

export interface ReaperContext extends Background {
  store: ObjectStore;
  functions: Recoverer;
  /** Of the sless API. */
  resources?: { prunePendingWrites(namespace: string): Promise<void> };
  tenants: Tenants;
  lock: Lock;
  history: CallHistory;
  removePods?(fn: ObjectKey): Promise<void>;
  /** 0 is never. */
  namespaceTtlDays: number;
  /** What keeps a namespace alive besides Functions and Packages. */
  workloadKinds?: Kind[];
}

/** One piece of clean-up, which can fail without stopping the others. */
export interface CleanupTask {
  /** For the log. */
  subject: string;
  run(): Promise<unknown>;
}

export interface Reaper {
  name: string;
  /** How many of its tasks run together: one unless given. */
  atOnce?: number;
  findTasks(context: ReaperContext): Promise<CleanupTask[]>;
}

/** Makes a task for each namespace or object. */
export function tasksFor<T extends string | ObjectKey>(
  subjects: T[],
  run: (subject: T) => Promise<unknown>,
): CleanupTask[] {
  return subjects.map((it) => ({ subject: typeof it === "string" ? it : formatKey(it), run: () => run(it) }));
}
