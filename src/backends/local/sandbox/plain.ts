import { Child } from "./child.ts";
import type { Sandbox } from "./sandbox.ts";

// A background shell reads stdin, which only the engine holds open, and kills the process group when it closes.
// This works on a busy process, and on any Unix.
const DIE_WITH_PARENT = `exec 4<&0 </dev/null
(read _ <&4; kill -s KILL 0) >/dev/null 2>&1 3>&- &
exec "$@" 4<&-`;

export function dyingWithParent(command: string[]): string[] {
  return ["/bin/sh", "-c", DIE_WITH_PARENT, "sh", ...command];
}

/** Ordinary processes, which see whatever the engine's user can. */
export function noSandbox(reason: string): Sandbox {
  return {
    status: { active: false, reason },
    spawn: ({ command, launcher = [], ...options }) =>
      new Child([...launcher, ...dyingWithParent(command)], options),
    commandPidOf: (child) => child.pid,
  };
}
