// The code thread's side.
import { getPriority, setPriority } from "node:os";
import { isProblem, messageOf, type ProblemCode, systemCodeOf } from "#support/problem.ts";
import { workOfTask } from "./task.ts";
import { packed, unpacked } from "./transfer.ts";

declare const self: Worker;

export interface TaskRequest {
  id: number;
  name: string;
  args: unknown;
}

export interface TaskFailure {
  message: string;
  problem?: ProblemCode;
  systemCode?: string;
  stack?: string;
}

export type TaskResponse = { id: number } & ({ result: unknown } | { failure: TaskFailure });

/** Calls come first, and yet a deploy gets a quarter of a contested core. */
const NICENESS = 5;

/** Runs tasks side by side, so that a long one holds up no other. Their modules must have been imported. */
export function serveTasks(): void {
  // Only on Linux does a thread have a priority of its own.
  if (process.platform === "linux") setPriority(Math.min(getPriority() + NICENESS, 19));
  self.onmessage = async ({ data: { id, name, args } }: MessageEvent<TaskRequest>): Promise<void> => {
    try {
      const result = await packed(await workOfTask(name)(...(unpacked(args) as unknown[])));
      self.postMessage({ id, result } satisfies TaskResponse);
    } catch (error) {
      self.postMessage({ id, failure: failureOf(error) } satisfies TaskResponse);
    }
  };
}

function failureOf(error: unknown): TaskFailure {
  const message = messageOf(error);
  if (isProblem(error)) return { message, problem: error.code };
  return { message, systemCode: systemCodeOf(error), stack: Object(error).stack };
}
