import type { Child } from "#backends/local/sandbox/child.ts";
import type { Lack } from "#backends/local/sandbox/sandbox.ts";

export type CpuStatus =
  { method: "cgroups"; version: 1 | 2; limitsTasks: boolean } | ({ method: "nice" } & Lack);

/** Keeps one tenant's processes from taking the CPU from the server and from other tenants. */
export interface CpuShares {
  readonly status: CpuStatus;
  /** `start` puts the launcher's words before its command. A spare has no namespace yet. */
  spawn(namespace: string | undefined, start: (launcher: string[]) => Child): Child;
  /** Counts a spare, and whatever it has started, as the tenant's from now on. */
  assign(child: Child, namespace: string): void;
  /** Whether the tenant uses so much of its share that it gives way to the others. */
  givesWay(namespace: string): boolean;
  /** Call it after every process has ended. */
  close(): Promise<void>;
}
