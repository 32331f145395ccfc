import type { Destination } from "#support/destination.ts";
import { MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
import type { Child, ChildOptions } from "./child.ts";
import { Tail } from "./output.ts";

/** Why a protection cannot be had, and what would give it. */
export interface Lack {
  reason: string;
  remedy: string;
}

export type SandboxStatus = { active: true } | { active: false; reason: string };

export interface Launch extends Required<ChildOptions> {
  command: string[];
  mounts: MountSet;
  /** What a private network lets it reach, besides what it lets every process. */
  reaches?: Destination[];
  /** A command that runs outside the sandbox, and is given the sandbox's own as its arguments. */
  launcher?: string[];
  /** The size of its /tmp, in place of the usual one. */
  scratchBytes?: number;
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

/** Runs a command that does nothing, and returns why that failed, if it did. */
export async function failureOf(spawn: (launch: Launch) => Child): Promise<string | undefined> {
  const output = new Tail(500);
  const exit = await spawn({
    command: ["true"],
    mounts: new MountSet(true),
    cwd: "/",
    env: { PATH: SYSTEM_PATH },
    onLine: (_, line) => output.add(line),
  }).exited;
  return exit.succeeded ? undefined : output.toString().trim() || exit.description;
}
