import { readdir } from "node:fs/promises";

export const MOST_PROCESSES = 256;
const COUNT_EVERY_MS = 500;

/**
 * Calls `onExcess` when a sandbox has too many processes. The kernel's own limit does not apply to root, and
 * only makes forks fail, which leaves a fork loop spinning.
 */
export function watchProcessCount(pid: number, ended: Promise<unknown>, onExcess: () => void): void {
  const timer = setInterval(async () => {
    // The sandbox's own /proc lists its processes and no others.
    const entries = await readdir(`/proc/${pid}/root/proc`).catch(() => []);
    if (entries.filter((name) => /^\d/.test(name)).length > MOST_PROCESSES) onExcess();
  }, COUNT_EVERY_MS).unref();
  void ended.then(() => clearInterval(timer));
}
