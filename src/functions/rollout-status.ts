// A rollout as clients see it.

import type { Rollout } from "#invocation/serving.ts";
import { say } from "#support/messages/index.ts";

export interface RolloutStatus {
  version: number;
  state: Rollout["state"];
  /** Of the calls, now. */
  percent: number;
  /** These two are of the steps that have ended. */
  calls: number;
  errors: number;
  message: string;
}

export function statusOfRollout(rollout: Rollout): RolloutStatus {
  const { version, state, policy, step, counts } = rollout;
  const percent = { running: policy.steps[step] ?? 100, succeeded: 100, undone: 0 }[state];
  return { version, state, percent, calls: counts.calls, errors: counts.errors, message: describe(rollout) };
}

function describe({ version, state, policy: { steps, interval }, step, counts, cause }: Rollout): string {
  const tally = say("rollout_tally", { errors: counts.errors, calls: counts.calls });
  if (state === "undone") return say("rollout_undone", { version, percent: steps[step], cause });
  if (state === "succeeded")
    return counts.calls > 0
      ? say("rollout_succeeded", { version, tally })
      : say("rollout_untested", { version });
  if (step === steps.length) return say("rollout_passed", { version });
  const soFar = counts.calls > 0 ? say("rollout_so_far", { tally }) : say("rollout_without_calls");
  const now = say("rollout_step", {
    version,
    percent: steps[step],
    interval,
    step: step + 1,
    steps: steps.length,
  });
  return step > 0 ? `${now} ${soFar}` : now;
}
