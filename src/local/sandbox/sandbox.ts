import type { Child, ChildOptions } from "./child.ts";

export type SandboxStatus = { active: true } | { active: false; reason: string };

export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

/** The files that one process is to see, beside the system's own. */
export class View {
  readonly mounts: Mount[] = [];

  constructor(readonly isPrivate: boolean) {}

  /** Answers with the path by which the process will find `source`. */
  expose(source: string, target: string, { writable = false } = {}): string {
    if (!this.isPrivate) return source;
    this.mounts.push({ source, target, writable });
    return target;
  }
}

export interface Launch extends Required<ChildOptions> {
  command: string[];
  view: View;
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

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
