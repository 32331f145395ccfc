// The cpu, memory and scale attributes that several resources share.
import type { Environment } from "#backends/fission/objects/kinds.ts";
import { quantity } from "#providers/common/validators.ts";
import { parseQuantity } from "#support/quantity.ts";
import * as tf from "#terraform-plugin/index.ts";

type Resources = Environment["spec"]["resources"];

export const computeAttributes = {
  min_cpu: tf.string("The CPU that each pod requests, such as `100m`.", quantity),
  max_cpu: tf.string("The CPU limit of each pod.", quantity),
  min_memory: tf.string("The memory that each pod requests, such as `64Mi`.", quantity),
  max_memory: tf.string("The memory limit of each pod.", quantity),
};

type Compute = tf.State<typeof computeAttributes>;

export function validateCompute(config: tf.Planned<typeof computeAttributes>, report: tf.Report): void {
  const amount = (value: unknown): number =>
    (typeof value === "string" ? parseQuantity(value) : undefined) ?? Number.NaN;
  for (const [least, most] of [
    ["min_cpu", "max_cpu"],
    ["min_memory", "max_memory"],
  ] as const) {
    if (amount(config[least]) > amount(config[most]))
      report.error("Request above limit", `${least} must be at most ${most}.`, least);
  }
  for (const name of ["min_memory", "max_memory"] as const) {
    if (amount(config[name]) > 0 && amount(config[name]) < 2 ** 20) {
      report.error(
        "Too little memory",
        `"${String(config[name])}" is less than one megabyte. Megabytes are written as in 256Mi.`,
        name,
      );
    }
  }
}

export function toResources(values: Compute, current: Resources): Resources {
  return {
    ...current,
    requests: {
      ...current?.requests,
      cpu: values.min_cpu ?? undefined,
      memory: values.min_memory ?? undefined,
    },
    limits: { ...current?.limits, cpu: values.max_cpu ?? undefined, memory: values.max_memory ?? undefined },
  };
}

export function validateScale(
  { min_scale, max_scale }: Record<"min_scale" | "max_scale", number | tf.Unknown>,
  report: tf.Report,
): void {
  if (tf.isKnown(min_scale) && tf.isKnown(max_scale) && min_scale > max_scale) {
    report.error(
      "Invalid scale",
      `min_scale is ${min_scale}, so max_scale must be at least that.`,
      "max_scale",
    );
  }
}
