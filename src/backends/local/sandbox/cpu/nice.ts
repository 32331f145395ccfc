import { writeFile } from "node:fs/promises";
import type { Child } from "#backends/local/sandbox/child.ts";
import type { Lack } from "#backends/local/sandbox/sandbox.ts";
import { retry } from "#support/async.ts";
import { systemCodeOf } from "#support/problem.ts";
import type { CpuShares } from "./shares.ts";

const NICENESS = 10;
/** The kernel lets ordinary users change one session's priority in this time, on the whole machine. */
const SESSION_CHANGE_MS = 100;
const MOST_TRIES = 100;

/** What a user without cgroups has: the server comes first, but tenants compete process by process. */
export function lowerPriority(lack: Lack, sessionOf: (child: Child) => number): CpuShares {
  const nice = Bun.which("nice");
  // Where Linux schedules by session (autogroup), a process's own priority counts only inside its session.
  const lowerSession = async (child: Child): Promise<void> => {
    const pid = sessionOf(child);
    await retry(
      async () => child.isAlive && writeFile(`/proc/${pid}/autogroup`, String(NICENESS), { flag: "r+" }),
      (error, failures) => systemCodeOf(error) === "EAGAIN" && failures < MOST_TRIES && SESSION_CHANGE_MS,
    );
  };
  const assign = (child: Child): void => void lowerSession(child).catch(() => {});
  return {
    status: { method: "nice", ...lack },
    spawn(namespace, start) {
      const child = start(nice ? [nice, "-n", String(NICENESS)] : []);
      // A build's session exists only once its sandbox is up.
      if (namespace !== undefined) setTimeout(assign, 5 * SESSION_CHANGE_MS, child).unref();
      return child;
    },
    assign,
    givesWay: () => false,
    close: async () => {},
  };
}
