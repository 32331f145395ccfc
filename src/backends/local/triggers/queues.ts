import { prefetchOf } from "#backends/fission/capacity.ts";
import type { Informers } from "#backends/local/informers.ts";
import { BROKER_TYPE } from "#queue/queues.ts";
import type { ObjectKey } from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import type { QueueConsumers } from "#triggers/queue-consumers.ts";

/** Gives the MessageQueueTriggers of type rabbitmq to the consumers. They read the tenant's own queues. */
export function followQueueTriggers(
  { queueTriggers, functions, environments }: Pick<Informers, "queueTriggers" | "functions" | "environments">,
  consumers: QueueConsumers,
): void {
  function follow(key: ObjectKey): void {
    const trigger = queueTriggers.get(key);
    const spec = isOff(trigger, "queue") ? undefined : trigger?.spec;
    const name = spec?.functionref?.name ?? "";
    const fn = functions.get({ namespace: key.namespace, name });
    // While there is no function, its messages wait rather than fail.
    if (spec?.messageQueueType !== BROKER_TYPE || !fn) return void consumers.drop(key);
    const { topic, respTopic = "", errorTopic = "" } = spec;
    void consumers.keep({
      key,
      function: name,
      queue: topic,
      maxRetries: spec.maxRetries ?? 0,
      prefetch: prefetchOf(
        fn,
        environments.get({ namespace: key.namespace, name: fn.spec.environment.name ?? "" }),
      ),
      // Fission's connectors send these.
      headers: {
        "content-type": spec.contentType || "application/json",
        "keda-topic": topic,
        "keda-response-topic": respTopic,
        "keda-error-topic": errorTopic,
        "keda-source-name": key.name,
      },
      responseQueue: respTopic,
      errorQueue: errorTopic,
    });
  }
  queueTriggers.subscribe(follow);
  functions.subscribe(({ namespace }, { before, after }) => {
    if (before?.metadata.generation !== after?.metadata.generation)
      for (const { metadata } of queueTriggers.inNamespace(namespace)) follow(metadata);
  });
}
