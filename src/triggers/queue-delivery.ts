// Calls a function with a message, and says what is to become of the message.

import type { FunctionRunner } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/broker.ts";
import type { Subscription } from "#queue/consumer.ts";
import { type Content, type Message, textOrBase64 } from "#queue/message.ts";
import type { Queues } from "#queue/queues.ts";
import type { ObjectKey } from "#store/store.ts";
import { capped, describeLimit } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { callWithMessage, causeOf, readAnswer } from "./delivery.ts";
import { type FailureReporter, failureOfMessage } from "./failure-reports.ts";

/** A function that is to be called with each message of a queue, whichever object asks for that. */
export interface QueueCall {
  /** Of the trigger. */
  key: ObjectKey;
  function: string;
  queue: string;
  maxRetries: number;
  /** How many messages the function gets at once. */
  prefetch?: number;
  headers: Record<string, string>;
  /** Gets the answer of each call that succeeds. */
  responseQueue?: string;
  /** Gets a note of each message that fails for good. */
  errorQueue?: string;
}

export interface QueueDeliveryPorts {
  queues: Queues;
  invoker: FunctionRunner;
  failures?: Pick<FailureReporter, "report">;
  log: Log;
}

export function subscriptionOf(call: QueueCall, ports: QueueDeliveryPorts): Subscription {
  const { key, queue, responseQueue, errorQueue } = call;
  const { namespace } = key;
  const fn = { namespace, name: call.function };
  return {
    queue: { namespace, name: queue },
    maxRetries: call.maxRetries,
    prefetch: call.prefetch,
    async handle(message, context) {
      const { signal } = context;
      const answer = await callWithMessage(
        { ...ports, fn },
        message,
        {
          method: "POST",
          path: "/",
          headers: { ...call.headers, "x-sless-queue": queue },
          trigger: { type: "queue", name: key.name },
        },
        context,
      );
      if (!answer) return "postponed";
      const { response, failure } = answer;
      if (failure || !response.ok) return { cause: causeOf(answer, await readAnswer(response)) };
      if (!responseQueue) await readAnswer(response);
      else {
        const content = { ...(await contentOf(response, ports.queues, responseQueue)), trace: message.trace };
        await retryUntilAborted(
          () => ports.queues.publish({ namespace, name: responseQueue }, content),
          signal,
        );
      }
      return "done";
    },
    async onDeath(message, signal) {
      await ports.failures?.report(
        fn,
        failureOfMessage("message", message, { queue, trigger: key.name }),
        signal,
      );
      if (errorQueue) await publishFailure(ports, message, queue, { namespace, name: errorQueue });
    },
  };
}

async function contentOf(
  { body, headers }: Response,
  { messageLimit }: Queues,
  queue: string,
): Promise<Content> {
  const tooLarge = (): Problem =>
    new Problem(
      "too_large",
      coded("answer_too_large_for_queue", { limit: describeLimit(messageLimit), queue }),
    );
  const bytes = await new Response(body && capped(body, messageLimit.bytes, tooLarge)).bytes();
  return { body: bytes, contentType: headers.get("content-type") ?? undefined };
}

/** The message goes to the dead letters whether or not this works. */
async function publishFailure(
  { queues, log }: QueueDeliveryPorts,
  { id, failures, failure, body, trace }: Message,
  topic: string,
  queue: ObjectKey,
): Promise<void> {
  const jsonOf = (value: object): Content => ({
    body: Buffer.from(JSON.stringify(value)),
    contentType: "application/json",
    trace,
  });
  const summary = { id, topic, attempts: failures, cause: failure?.cause };
  const whole = jsonOf({ ...summary, ...textOrBase64(body) });
  await queues
    .publish(queue, whole.body.length <= queues.messageLimit.bytes ? whole : jsonOf(summary))
    .catch((error) => log.warn({ ...queue, cause: messageOf(error) }, "Could not publish to an error topic"));
}
