import { parseDuration } from "#support/duration.ts";
import * as tf from "#terraform-plugin/index.ts";
import { duration } from "./validators.ts";

const DEFAULT_MS = 10 * 60_000;

const schema = {
  create: tf.string(
    "The timeout for creating the resource. It includes any build, but not the wait for a build slot. The default is `10m`.",
    duration,
  ),
  update: tf.string(
    "The timeout for updating the resource. It includes any build, but not the wait for a build slot. The default is `10m`.",
    duration,
  ),
  delete: tf.string("The timeout for deleting the resource. The default is `10m`.", duration),
};

export const timeouts = tf.block("Time limits.", schema);

export function timeoutMs(
  values: { timeouts: tf.State<typeof schema> | null },
  step: keyof typeof schema,
): number {
  return parseDuration(values.timeouts?.[step] ?? "") ?? DEFAULT_MS;
}
