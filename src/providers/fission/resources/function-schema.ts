import { functionDefaults as defaults, executorTypes } from "#backends/fission/objects/constants.ts";
import { between, dnsLabel } from "#providers/common/validators.ts";
import * as tf from "#terraform-plugin/index.ts";
import { computeAttributes, validateCompute, validateScale } from "./compute.ts";

const names = tf.element.string({ validate: dnsLabel() });
const positive = between(1);

export const schema = {
  environment: tf.string("The Environment to run in. Required, unless the executor is `container`.", {
    validate: dnsLabel(),
  }),
  package_name: tf.string("The Package with the code. Required, unless the executor is `container`.", {
    validate: dnsLabel(),
  }),
  entrypoint: tf.string(
    "The handler that the runtime loads, such as `main.handler`. If it is not set, the runtime uses its default.",
  ),
  executor_type: tf.choice(
    "How the function gets its pods: `poolmgr` takes them from the Environment's warm pool, `newdeploy` creates a Deployment, and `container` runs an image.",
    executorTypes,
    { default: "poolmgr" },
  ),
  image: tf.string("The image of a `container` function."),
  port: tf.integer("The port on which a `container` function listens.", { validate: between(1, 65_535) }),
  min_scale: tf.integer("The minimum number of pods. It does not apply to `poolmgr`.", {
    default: 0,
    validate: between(0),
  }),
  max_scale: tf.integer("The maximum number of pods. For `poolmgr`, use `concurrency` instead.", {
    default: 1,
    validate: positive,
  }),
  target_cpu_percent: tf.integer(
    "The CPU utilisation above which pods are added. It does not apply to `poolmgr`.",
    {
      validate: between(1, 100),
    },
  ),
  specialization_timeout: tf.integer("The timeout for loading the code into a pod, in seconds.", {
    default: defaults.specializationTimeout,
    validate: positive,
  }),
  function_timeout: tf.integer("The timeout of one call, in seconds.", {
    default: defaults.functionTimeout,
    validate: positive,
  }),
  idle_timeout: tf.integer("The number of seconds without a call after which pods are removed.", {
    default: defaults.idleTimeout,
    validate: between(0),
  }),
  concurrency: tf.integer("The maximum number of pods of a `poolmgr` function.", {
    default: defaults.concurrency,
    validate: positive,
  }),
  requests_per_pod: tf.integer("The maximum number of concurrent calls in one `poolmgr` pod.", {
    default: defaults.requestsPerPod,
    validate: positive,
  }),
  ...computeAttributes,
  secrets: tf.list("Secrets to mount at `/secrets/<namespace>/<name>/<key>`.", names),
  configmaps: tf.list("ConfigMaps to mount at `/configs/<namespace>/<name>/<key>`.", names),
};

type Config = tf.Planned<typeof schema>;
type Name = keyof typeof schema;

const scaling: Name[] = ["min_scale", "max_scale", "target_cpu_percent"];
const pooling: Name[] = ["concurrency", "requests_per_pod"];
const code: Name[] = ["environment", "package_name"];

/** For each executor: what it needs, what contradicts it, and what Fission would silently ignore. */
const rules: Record<(typeof executorTypes)[number], { needs: Name[]; refuses: Name[]; ignores: Name[] }> = {
  poolmgr: {
    needs: code,
    refuses: ["image", "port"],
    ignores: [...scaling, "min_cpu", "max_cpu", "min_memory", "max_memory"],
  },
  newdeploy: { needs: code, refuses: ["image", "port"], ignores: pooling },
  container: { needs: ["image", "port"], refuses: [...code, "entrypoint"], ignores: pooling },
};

export function validateFunction(config: Config, report: tf.Report): void {
  const { executor_type, specialization_timeout } = config;
  validateCompute(config, report);
  if (tf.isKnown(specialization_timeout) && specialization_timeout < defaults.specializationTimeout) {
    report.warn(
      "specialization_timeout is ignored",
      `Fission raises it to ${defaults.specializationTimeout}.`,
      "specialization_timeout",
    );
  }
  if (executor_type === tf.UNKNOWN || !Object.hasOwn(rules, executor_type)) return;
  if (executor_type !== "poolmgr") validateScale(config, report);

  const { needs, refuses, ignores } = rules[executor_type];
  const isSet = (name: Name): boolean =>
    tf.isKnown(config[name]) && config[name] !== (schema[name].default ?? null);
  const executor = `executor_type = "${executor_type}"`;
  for (const name of needs.filter((name) => config[name] === null)) {
    report.error(`Missing ${name}`, `It is required with ${executor}.`, name);
  }
  for (const name of refuses.filter(isSet))
    report.error(`Unexpected ${name}`, `It cannot be used with ${executor}.`, name);
  const instead =
    executor_type === "poolmgr"
      ? " Pooled pods take their resources from the Environment, and concurrency caps their number."
      : "";
  for (const name of ignores.filter(isSet))
    report.warn(`${name} is ignored`, `Fission ignores it with ${executor}.${instead}`, name);
}
