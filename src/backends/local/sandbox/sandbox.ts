import type { MountSet } from "#support/mount-set.ts";
import type { Child, ChildOptions } from "./child.ts";

export type SandboxStatus = { active: true } | { active: false; reason: string };

export interface Launch extends Required<ChildOptions> {
  command: string[];
  mounts: MountSet;
  /** The namespace of the tenant whose work this is, which decides its network and its share of the CPU. */
  namespace?: string;
  /** Whether `exited` also waits until every process that the command started has ended. */
  leavesNothingRunning?: boolean;
}

/** Starts untrusted processes. None outlives the engine, however the engine ends. */
export interface Sandbox {
  readonly status: SandboxStatus;
  spawn(launch: Launch): Child;
  /** Returns the pid of the command. Call it before the command starts processes of its own. */
  commandPidOf(child: Child): number;
}
