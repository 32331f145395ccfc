import type { MountSet } from "#support/mount-set.ts";
import type { Child, ChildOptions } from "./child.ts";

export type SandboxStatus = { active: true } | { active: false; reason: string };

export interface Launch extends Required<ChildOptions> {
  command: string[];
  mounts: MountSet;
  /** Whether the exit must also mean that everything the command started is gone. */
  leavesNothingRunning?: boolean;
}

/** Starts untrusted processes. None outlives the engine, however the engine ends. */
export interface Sandbox {
  readonly status: SandboxStatus;
  spawn(launch: Launch): Child;
  /** The process that runs the command, which must not have started any of its own yet. */
  commandPidOf(child: Child): number;
}
