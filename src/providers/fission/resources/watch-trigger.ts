import { type WatchTrigger, WatchTriggers } from "#backends/fission/objects/kinds.ts";
import { dnsLabel, labelKey, labelValue } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import * as tf from "#terraform-plugin/index.ts";
import { byName, target } from "./target.ts";

const types = ["pod", "service", "replicationcontroller", "job"];

// Fission does not notice an edit of a watch trigger, so every change replaces it.
const schema = {
  function: { ...target, replaces: true },
  type: tf.string("What to watch: `pod`, `service`, `replicationcontroller` or `job`.", {
    required: true,
    replaces: true,
    validate: (type) =>
      types.includes(type.toLowerCase()) ? undefined : `"${type}" is not one of ${types.join(", ")}.`,
    equal: (a, b) => a.toLowerCase() === b.toLowerCase(),
  }),
  watch_namespace: tf.string("The namespace to watch. The default is the trigger's own namespace.", {
    optional: true,
    computed: true,
    stable: true,
    replaces: true,
    validate: dnsLabel(),
  }),
  label_selector: tf.map(
    "A label selector. Fission stores it, but does not filter by it.",
    tf.element.string({ validate: labelValue }),
    { replaces: true, validateKey: labelKey },
  ),
};

export const watchTrigger: ObjectMapping<typeof schema, WatchTrigger> = {
  kind: WatchTriggers,
  description: "Calls a function with each Kubernetes object of one type that changes.",
  schema,

  validate({ label_selector }, report) {
    if (Object.keys(label_selector ?? {}).length === 0) return;
    report.warn(
      "label_selector is ignored",
      "Fission calls the function for every object, and some versions refuse any selector. Filter in the function.",
      "label_selector",
    );
  },

  toObject: (values, { key, current }) => ({
    spec: {
      ...current?.spec,
      functionref: byName(values.function),
      type: values.type,
      namespace: values.watch_namespace ?? key.namespace,
      labelselector: values.label_selector ?? undefined,
    },
  }),

  fromObject: ({ spec }) => ({
    function: spec.functionref.name,
    type: spec.type,
    watch_namespace: spec.namespace,
    label_selector: spec.labelselector ?? null,
  }),
};
