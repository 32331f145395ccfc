// Decides, from the calls of a new version, what its rollout does next.

import type { Rollout } from "#invocation/serving.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";

type Counts = Rollout["counts"];

export type Verdict = { next: "wait" | "step" | "promote" } | { next: "undo"; cause: string };

export const NO_CALLS: Counts = { started: 0, calls: 0, errors: 0, abandoned: 0 };

/** Before its interval is over, a step fails only on errors that chance does not explain. */
const LEAST_EARLY_ERRORS = 5;
const STANDARD_DEVIATIONS = 3;
/** Under load some calls are always under way. */
const USUAL_OPEN_PERCENT = 5;

/** `total` counts all the calls of the version so far, and `stepMs` is how long this step has been watched. */
export function judge(rollout: Rollout, total: Counts, stepMs: number): Verdict {
  const { policy, step, timeoutSec, counts: before } = rollout;
  if (step === policy.steps.length) return { next: "promote" };
  const [calls, errors] = [total.calls - before.calls, total.errors - before.errors];
  const allowed = (calls * policy.max_error_percent) / 100;
  const failed: Verdict = {
    next: "undo",
    cause: say("rollout_too_many_errors", { errors, calls, percent: policy.max_error_percent }),
  };
  if (errors >= LEAST_EARLY_ERRORS && errors > allowed + STANDARD_DEVIATIONS * Math.sqrt(allowed))
    return failed;

  const overMs = stepMs - (parseDuration(policy.interval) ?? 0);
  if (overMs < 0 || (mayHang(rollout, total) && overMs < (timeoutSec + 1) * 1000)) return { next: "wait" };
  if (errors > allowed) return failed;
  // Some callers always leave early. If most do, the code hangs or is too slow for them.
  const abandoned = total.abandoned - before.abandoned;
  if (abandoned >= LEAST_EARLY_ERRORS && abandoned * 2 > calls)
    return {
      next: "undo",
      cause: say("rollout_callers_left", { abandoned, calls }),
    };
  if (step < policy.steps.length - 1) return { next: "step" };
  if (total.calls >= policy.min_calls) return { next: "promote" };
  return {
    next: "undo",
    cause: say("rollout_too_few_calls", { calls: total.calls, least: policy.min_calls }),
  };
}

/** Code that hangs has no errors until its calls time out. */
function mayHang({ policy, counts: before }: Rollout, total: Counts): boolean {
  const open = total.started - total.calls;
  const ended = total.calls - before.calls;
  return open * 100 > (open + ended) * Math.max(policy.max_error_percent, USUAL_OPEN_PERCENT);
}
