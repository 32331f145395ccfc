import { parseDuration } from "#support/duration.ts";
import * as tf from "#terraform-plugin/index.ts";
import { duration } from "./validators.ts";

const DEFAULT_MS = 10 * 60_000;

const schema = {
  create: tf.string(
    "How long creating may take, with any build, but not its wait for a slot. 10m unless given.",
    duration,
  ),
  update: tf.string(
    "How long updating may take, with any build, but not its wait for a slot. 10m unless given.",
    duration,
  ),
  delete: tf.string("How long deleting may take. 10m unless given.", duration),
};

export const timeouts = tf.block("Time limits.", schema);

export function timeoutMs(
  values: { timeouts: tf.State<typeof schema> | null },
  step: keyof typeof schema,
): number {
  return parseDuration(values.timeouts?.[step] ?? "") ?? DEFAULT_MS;
}
