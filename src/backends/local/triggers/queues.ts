import type { QueueTrigger } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import type { Informers } from "#backends/local/mirrors.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/amqp-connection.ts";
import { BROKER_TYPE, type Broker } from "#queue/broker.ts";
import type { Subscription } from "#queue/consumer.ts";
import { Consumers } from "#queue/consumers.ts";
import { type Content, type Message, textOrBase64 } from "#queue/message.ts";
import type { ObjectKey } from "#store/store.ts";
import { capped, describeLimit } from "#support/bodies.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { type Delivery, deliver } from "#triggers/queue-delivery.ts";

/** Runs the MessageQueueTriggers of type rabbitmq, on the tenant's own queues. */
export class QueueReaders {
  readonly #consumers: Consumers;

  constructor(
    private readonly context: EngineContext,
    private readonly informers: Pick<Informers, "queueTriggers" | "functions">,
    private readonly runner: FunctionRunner,
    private readonly broker: Broker,
  ) {
    this.#consumers = new Consumers({ broker, signal: context.signal, log: context.log });
    informers.queueTriggers.subscribe((key) => this.#follow(key));
    informers.functions.subscribe(({ namespace }, { before, after }) => {
      if (before && after) return;
      for (const { metadata } of informers.queueTriggers.inNamespace(namespace)) this.#follow(metadata);
    });
  }

  idle(): Promise<void> {
    return this.#consumers.stopped();
  }

  /** While there is no function, its messages wait rather than fail. */
  #follow(key: ObjectKey): void {
    const trigger = this.informers.queueTriggers.get(key);
    const target = { namespace: key.namespace, name: trigger?.spec.functionref?.name ?? "" };
    if (trigger?.spec.messageQueueType === BROKER_TYPE && this.informers.functions.get(target))
      void this.#consumers.keep(key, this.#subscriptionOf(trigger, target));
    else void this.#consumers.drop(key);
  }

  #subscriptionOf({ metadata: { namespace, name }, spec }: QueueTrigger, target: ObjectKey): Subscription {
    const { topic, respTopic = "", errorTopic = "" } = spec;
    const delivery: Delivery = {
      runner: this.runner,
      target,
      trigger: name,
      queue: topic,
      // What Fission's connectors send.
      headers: {
        "content-type": spec.contentType || "application/json",
        "keda-topic": topic,
        "keda-response-topic": respTopic,
        "keda-error-topic": errorTopic,
        "keda-source-name": name,
      },
      onAnswer: respTopic
        ? (response, signal) => this.#passOn(response, { namespace, name: respTopic }, signal)
        : undefined,
    };
    return {
      queue: { namespace, name: topic },
      maxRetries: spec.maxRetries ?? 0,
      handle: (message, signal) => deliver(delivery, message, signal),
      onDeath: errorTopic
        ? (message) => this.#tellOf(message, topic, { namespace, name: errorTopic })
        : undefined,
    };
  }

  async #passOn({ body, headers }: Response, queue: ObjectKey, signal: AbortSignal): Promise<void> {
    const limit = this.broker.messageLimit;
    const tooLarge = (): Problem =>
      new Problem(
        "too_large",
        `The answer is past ${describeLimit(limit)}, so it cannot go to ${queue.name}.`,
      );
    const bytes = await new Response(body && capped(body, limit.bytes, tooLarge)).bytes();
    const content = { body: bytes, contentType: headers.get("content-type") ?? undefined };
    await retryUntilAborted(() => this.broker.publish(queue, content), signal);
  }

  /** The message goes to the dead letters whether or not this works. */
  async #tellOf({ id, failures, failure, body }: Message, topic: string, queue: ObjectKey): Promise<void> {
    const summary = { id, topic, attempts: failures, cause: failure?.cause };
    const whole = jsonOf({ ...summary, ...textOrBase64(body) });
    try {
      await this.broker.publish(
        queue,
        whole.body.length <= this.broker.messageLimit.bytes ? whole : jsonOf(summary),
      );
    } catch (error) {
      this.context.log.warn({ ...queue, cause: messageOf(error) }, "Could not publish to an error topic");
    }
  }
}

function jsonOf(value: object): Content {
  return { body: Buffer.from(JSON.stringify(value)), contentType: "application/json" };
}
