// A rollout in detail, with the calls of the step that is under way.
import { z } from "zod";
import type { Rollout } from "#invocation/serving.ts";
import { parseDuration } from "#support/duration.ts";

const tally = z.object({ calls: z.number(), errors: z.number() });

export const rolloutProgress = z.object({
  version: z.number(),
  state: z.enum(["running", "succeeded", "undone"]),
  steps: z.array(z.number()).describe("The percentages of the calls."),
  step: z.number().describe("An index into `steps`. It is their count once the last has passed."),
  max_error_percent: z.number(),
  min_calls: z.number(),
  total: tally.describe("Of the new version, in all steps."),
  in_step: tally.nullable().describe("The same in the step that is under way, which the limit applies to."),
  step_left_sec: z
    .number()
    .nullable()
    .describe("Until the step is judged. It stays at 0 while the step waits for calls that have not ended."),
  cause: z.string().nullable().describe("Why it was undone."),
});
export type RolloutProgress = z.infer<typeof rolloutProgress>;

/** `now` has the version's calls so far, and the time for which its step has been watched. */
export function progressOf(
  rollout: Rollout,
  now: { counts: Rollout["counts"]; stepMs: number },
): RolloutProgress {
  const { version, state, policy, step, counts: before, cause = null } = rollout;
  const { steps, max_error_percent, min_calls } = policy;
  const current = state === "running" && step < steps.length ? now : undefined;
  const { calls, errors } = current?.counts ?? before;
  const intervalMs = parseDuration(policy.interval) ?? 0;
  return {
    ...{ version, state, steps, step, max_error_percent, min_calls, cause },
    total: { calls, errors },
    in_step: current ? { calls: calls - before.calls, errors: errors - before.errors } : null,
    step_left_sec: current ? Math.ceil(Math.max(0, intervalMs - current.stepMs) / 1000) : null,
  };
}
