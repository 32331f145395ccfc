import { z } from "zod";
import type { Span } from "#history/history.ts";
import { MINUTE_MS } from "#history/records.ts";
import { type Operation, operation } from "./operation.ts";
import * as results from "./results.ts";

const RANGES = { "1h": [1, 60], "24h": [30, 48], "7d": [180, 56] } as const;

/** Its last step is the one that is under way. */
function spanUntilNow(stepMinutes: number, steps: number): Span {
  const stepMs = stepMinutes * MINUTE_MS;
  return { from: (Math.floor(Date.now() / stepMs) - steps + 1) * stepMs, stepMs, steps };
}

const tenths = (value: number): number => Math.round(value * 10) / 10;

export const activityOperations: Operation[] = [
  operation({
    method: "GET",
    path: "/activity",
    summary: "The calls in each of the last 24 hours, oldest first, of every function that had any.",
    result: results.sparklines,
    async handle({ tenant: { namespace } }, { history }) {
      const span = spanUntilNow(60, 24);
      const calls = new Map<string, number[]>();
      for (const step of await history.activity({ namespace }, span))
        calls.getOrInsertComputed(step.function, () => Array(span.steps).fill(0))[step.index] = step.calls;
      return { step_sec: span.stepMs / 1000, calls: Object.fromEntries(calls) };
    },
  }),
  operation({
    method: "GET",
    path: "/functions/{name}/activity",
    summary: "A function's calls, errors and latency over time, oldest first.",
    query: z.object({ range: z.enum(["1h", "24h", "7d"]).default("1h") }),
    result: results.activity,
    async handle({ key, query }, { queries, history }) {
      await queries.require(key);
      const [stepMinutes, count] = RANGES[query.range];
      const span = spanUntilNow(stepMinutes, count);
      const busy = new Map((await history.activity(key, span)).map((step) => [step.index, step]));
      const steps = Array.from({ length: count }, (_, index) => {
        const step = busy.get(index);
        return {
          time: new Date(span.from + index * span.stepMs).toISOString(),
          calls: step?.calls ?? 0,
          errors: step?.errors ?? 0,
          mean_ms: step ? tenths(step.totalMs / step.calls) : null,
          max_ms: step ? tenths(step.longestMs) : null,
        };
      });
      return { step_sec: span.stepMs / 1000, steps };
    },
  }),
];
