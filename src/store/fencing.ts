// A replica that was cut off for a while wakes up in the middle of its work, under locks that another has taken since.

import { AsyncLocalStorage } from "node:async_hooks";

/** Resolves if the lock is still held. */
type Confirm = () => Promise<void>;

const fences = new AsyncLocalStorage<{ confirm?: Confirm }[]>();

/** Until the work ends, each write that it makes to the cluster first asks `confirm`. */
export async function fenced<T>(confirm: Confirm, work: () => Promise<T>): Promise<T> {
  const fence: { confirm?: Confirm } = { confirm };
  try {
    return await fences.run([...(fences.getStore() ?? []), fence], work);
  } finally {
    // What the work has left running is under no lock.
    fence.confirm = undefined;
  }
}

export async function confirmLocks(): Promise<void> {
  for (const { confirm } of fences.getStore() ?? []) await confirm?.();
}
