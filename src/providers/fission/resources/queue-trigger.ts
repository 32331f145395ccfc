import { type QueueTrigger, QueueTriggers } from "#backends/fission/objects/kinds.ts";
import { between, dnsLabel } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import * as tf from "#terraform-plugin/index.ts";
import { byName, target } from "./target.ts";

const queueTypes = [
  "kafka",
  "rabbitmq",
  "redis",
  "stan",
  "nats-jetstream",
  "gcp-pubsub",
  "aws-sqs-queue",
  "aws-kinesis-stream",
];
const count = { validate: between(0) };

const schema = {
  function: target,
  topic: tf.string("The topic or queue to read.", {
    required: true,
    validate: (topic) => (topic ? undefined : "It must not be empty."),
  }),
  mq_type: tf.choice("The kind of broker.", queueTypes, { required: true }),
  mq_kind: tf.choice(
    "What reads the queue: a connector that KEDA scales (`keda`), or Fission itself (`fission`), which supports only Kafka.",
    ["keda", "fission"],
    {
      default: "keda",
      // Another of Fission's components takes over, and the first would not let go.
      replaces: true,
    },
  ),
  response_topic: tf.string("The topic or queue to which the function's responses are published."),
  error_topic: tf.string("The topic or queue to which failures are published."),
  max_retries: tf.integer("How many times a failed call is retried.", { default: 0, ...count }),
  content_type: tf.string("The Content-Type of the call.", { default: "application/json" }),
  metadata: tf.map("KEDA's settings for the broker. Put credentials in `secret`.", tf.element.string()),
  secret: tf.string("The Secret with the broker's credentials, for KEDA.", { validate: dnsLabel() }),
  polling_interval: tf.integer("How often KEDA polls the queue, in seconds.", count),
  cooldown_period: tf.integer("Seconds without a message after which KEDA scales to zero.", count),
  min_replica_count: tf.integer("The minimum number of connector pods.", count),
  max_replica_count: tf.integer("The maximum number of connector pods.", { validate: between(1) }),
};

const kedaOnly = [
  "metadata",
  "secret",
  "polling_interval",
  "cooldown_period",
  "min_replica_count",
  "max_replica_count",
] as const;

export const queueTrigger: ObjectMapping<typeof schema, QueueTrigger> = {
  kind: QueueTriggers,
  description: "Calls a function with each message of a queue.",
  schema,

  validate(config, report) {
    const { mq_kind, mq_type, min_replica_count: least, max_replica_count: most } = config;
    if (typeof least === "number" && typeof most === "number" && least > most) {
      report.error(
        "Invalid replica counts",
        "min_replica_count must be at most max_replica_count.",
        "min_replica_count",
      );
    }
    if (mq_kind !== "fission") return;
    if (tf.isKnown(mq_type) && mq_type !== "kafka") {
      report.error(
        "Invalid combination",
        `Fission itself reads only Kafka. For ${mq_type}, set mq_kind = "keda".`,
        "mq_kind",
      );
    }
    for (const name of kedaOnly.filter((name) => config[name] !== null)) {
      report.warn(`${name} is ignored`, 'It is KEDA\'s, and mq_kind is "fission".', name);
    }
  },

  runsAnyway: ({ spec }, { queueTypes = [] }) => queueTypes.includes(spec.messageQueueType ?? ""),

  toObject: (values, { current }) => ({
    spec: {
      ...current?.spec,
      functionref: byName(values.function),
      topic: values.topic,
      messageQueueType: values.mq_type,
      mqtkind: values.mq_kind,
      respTopic: values.response_topic ?? undefined,
      errorTopic: values.error_topic ?? undefined,
      maxRetries: values.max_retries,
      contentType: values.content_type,
      metadata: values.metadata ?? undefined,
      secret: values.secret ?? undefined,
      pollingInterval: values.polling_interval ?? undefined,
      cooldownPeriod: values.cooldown_period ?? undefined,
      minReplicaCount: values.min_replica_count ?? undefined,
      maxReplicaCount: values.max_replica_count ?? undefined,
    },
  }),

  fromObject: ({ spec }) => ({
    function: spec.functionref?.name ?? "",
    topic: spec.topic,
    mq_type: spec.messageQueueType ?? "",
    mq_kind: spec.mqtkind === "keda" ? "keda" : "fission",
    response_topic: spec.respTopic || null,
    error_topic: spec.errorTopic || null,
    max_retries: spec.maxRetries ?? 0,
    content_type: spec.contentType || "application/json",
    ...kedaSettingsIn(spec),
  }),
};

function kedaSettingsIn(
  spec: QueueTrigger["spec"],
): Pick<tf.State<typeof schema>, (typeof kedaOnly)[number]> {
  return {
    metadata: spec.metadata ?? null,
    secret: spec.secret || null,
    polling_interval: spec.pollingInterval ?? null,
    cooldown_period: spec.cooldownPeriod ?? null,
    min_replica_count: spec.minReplicaCount ?? null,
    max_replica_count: spec.maxReplicaCount ?? null,
  };
}
