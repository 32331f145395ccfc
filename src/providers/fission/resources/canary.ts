import { Canaries, type Canary } from "#backends/fission/objects/kinds.ts";
import { between, dnsLabel, duration } from "#providers/common/validators.ts";
import { backendOf } from "#providers/fission/backend.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import { initialiseStatus } from "#store/writes.ts";
import * as tf from "#terraform-plugin/index.ts";

const named = { required: true, validate: dnsLabel(), replaces: true } as const;

// A rollout that is under way keeps its settings, and one that has ended stays so. A change starts another.
const schema = {
  trigger: tf.string(
    "The HTTP trigger whose `function_weights` the canary changes. Terraform does not report those changes as drift.",
    named,
  ),
  new_function: tf.string("The function that gains traffic.", named),
  old_function: tf.string("The function that loses traffic.", named),
  weight_increment: tf.integer("The percentage moved at each step.", {
    default: 20,
    replaces: true,
    validate: between(1, 100),
  }),
  duration: tf.string("The time between steps.", {
    default: "2m",
    replaces: true,
    equal: duration.equal,
    validate: [
      duration.validate,
      (text) => (/\dd/.test(text) ? "Fission knows no days: give hours." : undefined),
    ],
  }),
  failure_threshold: tf.integer("The percentage of failed calls above which the canary rolls back.", {
    default: 10,
    replaces: true,
    validate: between(0, 100),
  }),
  status: tf.string("`pending`, `succeeded` or `failed`.", { computed: true }),
};

export const canary: ObjectMapping<typeof schema, Canary> = {
  kind: Canaries,
  description:
    "Moves a route's traffic to a new function step by step, and back if it fails. On a cluster, Fission needs its canary feature and Prometheus for that.",
  schema,

  validate({ new_function, old_function }, report) {
    if (tf.isKnown(new_function) && new_function === old_function) {
      report.error("Invalid combination", "new_function and old_function must differ.", "new_function");
    }
  },

  toObject: (values, { current }) => ({
    spec: {
      ...current?.spec,
      trigger: values.trigger,
      newfunction: values.new_function,
      oldfunction: values.old_function,
      weightincrement: values.weight_increment,
      duration: values.duration,
      failurethreshold: values.failure_threshold,
      failureType: "status-code",
    },
    status: current?.status ?? { status: "pending" },
  }),

  // Where status is kept apart, the one that was written with the object is lost.
  async around(write, _, context) {
    const saved = await write();
    if (saved.status?.status) return saved;
    return initialiseStatus(backendOf(context).store, Canaries, saved, (current) =>
      current.status?.status ? undefined : { ...current.status, status: "pending" },
    );
  },

  fromObject: ({ spec, status }) => ({
    trigger: spec.trigger,
    new_function: spec.newfunction,
    old_function: spec.oldfunction,
    weight_increment: spec.weightincrement ?? 0,
    duration: spec.duration ?? "",
    failure_threshold: spec.failurethreshold ?? 0,
    status: status?.status || "pending",
  }),
};
