// The setting `rollout`. Like the table of settings, this loads no zod.

import type { RolloutPolicy } from "#invocation/serving.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";

export type { RolloutPolicy };

export const defaultPolicy: RolloutPolicy = {
  steps: [10, 50],
  interval: "1m",
  max_error_percent: 5,
  min_calls: 0,
};

const MOST_STEPS = 10;
const LONGEST_INTERVAL_MS = 3_600_000;

type Fields = {
  [K in keyof RolloutPolicy]: { description: string; validate(value: RolloutPolicy[K]): string | undefined };
};

export const policyFields: Fields = {
  steps: {
    description:
      "The percentage of calls that the new version gets in each step. After the last step it gets all calls.",
    validate: (steps) =>
      steps.length > 0 &&
      steps.length <= MOST_STEPS &&
      steps.every((step, index) => Number.isInteger(step) && step > (steps[index - 1] ?? 0) && step <= 100)
        ? undefined
        : say("bad_rollout_steps", { limit: MOST_STEPS }),
  },
  interval: {
    description: "How long each step lasts.",
    validate(text) {
      const milliseconds = parseDuration(text) ?? 0;
      return milliseconds >= 1000 && milliseconds <= LONGEST_INTERVAL_MS
        ? undefined
        : say("bad_rollout_interval");
    },
  },
  max_error_percent: {
    description:
      "The rollout is undone if more than this percentage of the new version's calls fail in one step.",
    validate: (percent) => (percent >= 0 && percent <= 100 ? undefined : say("bad_percent")),
  },
  min_calls: {
    description:
      "The rollout is undone if the new version has had fewer calls than this by the end of the last step.",
    validate: (calls) => (Number.isSafeInteger(calls) && calls >= 0 ? undefined : say("bad_count")),
  },
};
