// How the CLI and the providers wait for a rollout.

import { pause, retry } from "#support/async.ts";
import { parseDuration } from "#support/duration.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { RolloutPolicy } from "./rollout-policy.ts";
import type { RolloutStatus } from "./rollout-status.ts";

/** A function, in the names of the console API and of `/v1`. */
export interface RolloutView {
  version?: number | null;
  rollout?: RolloutPolicy | null;
  rollout_status?: RolloutStatus | null;
  timeout_sec: number;
}

export interface RolloutWatch<T> {
  read(): Promise<T | undefined>;
  onProgress(message: string): void;
  signal?: AbortSignal;
}

const POLL_MS = 500;
/** A rollout goes on while its server restarts, so its client waits this much longer than a step can last. */
const PATIENCE_MS = 600_000;

/**
 * Follows the rollout that a deploy began, if it began one, and resolves to the function once that version serves
 * alone. It fails with `rollout_failed` if the version was taken back.
 */
export async function awaitRollout<T extends RolloutView>(
  deployed: T,
  { read, onProgress, signal }: RolloutWatch<T>,
): Promise<T> {
  const { rollout_status: began, rollout, timeout_sec } = deployed;
  if (began?.state !== "running") return deployed;
  // A restart begins the step again.
  const stepMs = 2 * (parseDuration(rollout?.interval ?? "") ?? 0) + timeout_sec * 1000 + PATIENCE_MS;
  let [fn, status, told, deadline]: [T | undefined, RolloutStatus | undefined, string, number] = [
    deployed,
    began,
    "",
    0,
  ];
  while (status?.state === "running") {
    if (status.message !== told) {
      [told, deadline] = [status.message, Date.now() + stepMs];
      onProgress(told);
    }
    if (Date.now() > deadline) throw new Problem("timeout", coded("rollout_stalled", { status: told }));
    await pause(POLL_MS, signal);
    fn = await retry(read, (error) => isOutage(error) && Date.now() < deadline && POLL_MS, signal);
    status = fn?.rollout_status?.version === began.version ? fn.rollout_status : undefined;
  }
  if (fn?.version !== began.version) throw takenBack(began.version, status);
  if (status) onProgress(status.message);
  return fn;
}

function isOutage(error: unknown): boolean {
  return isProblem(error) && error.status >= 500;
}

function takenBack(version: number, status: RolloutStatus | undefined): Problem {
  return new Problem("rollout_failed", status?.message ?? say("rollout_of_version_cancelled", { version }));
}
