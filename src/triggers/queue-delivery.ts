// Calls a function with a message, and says what is to become of the message.

import type { FunctionRunner, InvokeRequest } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/amqp-connection.ts";
import type { Broker } from "#queue/broker.ts";
import type { Subscription } from "#queue/consumer.ts";
import { type Content, type Message, textOrBase64 } from "#queue/message.ts";
import type { ObjectKey } from "#store/store.ts";
import { capped, describeLimit } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { ignoring, messageOf, Problem } from "#support/problem.ts";

/** A function that is to be called with each message of a queue, whichever object asks for that. */
export interface QueueCall {
  /** Of the trigger. */
  key: ObjectKey;
  function: string;
  queue: string;
  maxRetries: number;
  headers: Record<string, string>;
  /** Gets the answer of each call that succeeds. */
  responseQueue?: string;
  /** Gets a note of each message that fails for good. */
  errorQueue?: string;
}

interface Ports {
  broker: Broker;
  invoker: FunctionRunner;
  log: Log;
}

const EXCERPT_BYTES = 1000;
/** The platform's own refusals: a limit on calls, a suspended tenant, a function switched off, a router away. */
const REFUSALS = ["rate_limited", "forbidden", "unavailable", "bad_gateway"] as const;

export function subscriptionOf(call: QueueCall, ports: Ports): Subscription {
  const { responseQueue, errorQueue } = call;
  const { namespace } = call.key;
  return {
    queue: { namespace, name: call.queue },
    maxRetries: call.maxRetries,
    async handle(message, signal) {
      const result = await ports.invoker
        .call({ namespace, name: call.function }, { ...requestOf(call, message), signal })
        .catch(ignoring(...REFUSALS));
      if (!result) return "postponed";
      const { response, failure } = result;
      if (failure || !response.ok) {
        const said = await excerptOf(response);
        return { cause: failure ?? `The function answered ${response.status}. ${said}`.trim() };
      }
      // The handler is at work, and may yet fail, until its body ends.
      if (responseQueue)
        await publishAnswer(ports.broker, response, { namespace, name: responseQueue }, signal);
      else await response.body?.pipeTo(new WritableStream());
      return "done";
    },
    onDeath: errorQueue
      ? (message) => publishFailure(ports, message, call.queue, { namespace, name: errorQueue })
      : undefined,
  };
}

function requestOf({ headers, queue, key }: QueueCall, { id, failures, body }: Message): InvokeRequest {
  return {
    method: "POST",
    path: "/",
    headers: new Headers({
      ...headers,
      "x-sless-queue": queue,
      "x-sless-message-id": id,
      "x-sless-attempt": String(failures + 1),
    }),
    body,
    trigger: { type: "queue", name: key.name },
  };
}

async function excerptOf({ body }: Response): Promise<string> {
  let excerpt = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    excerpt = Buffer.concat([excerpt, chunk]);
    if (excerpt.length >= EXCERPT_BYTES) break;
  }
  return excerpt.toString("utf8", 0, EXCERPT_BYTES);
}

async function publishAnswer(
  broker: Broker,
  { body, headers }: Response,
  queue: ObjectKey,
  signal: AbortSignal,
): Promise<void> {
  const limit = broker.messageLimit;
  const tooLarge = (): Problem =>
    new Problem("too_large", `The answer is past ${describeLimit(limit)}, so it cannot go to ${queue.name}.`);
  const bytes = await new Response(body && capped(body, limit.bytes, tooLarge)).bytes();
  const content = { body: bytes, contentType: headers.get("content-type") ?? undefined };
  await retryUntilAborted(() => broker.publish(queue, content), signal);
}

/** The message goes to the dead letters whether or not this works. */
async function publishFailure(
  { broker, log }: Ports,
  { id, failures, failure, body }: Message,
  topic: string,
  queue: ObjectKey,
): Promise<void> {
  const jsonOf = (value: object): Content => ({
    body: Buffer.from(JSON.stringify(value)),
    contentType: "application/json",
  });
  const summary = { id, topic, attempts: failures, cause: failure?.cause };
  const whole = jsonOf({ ...summary, ...textOrBase64(body) });
  await broker
    .publish(queue, whole.body.length <= broker.messageLimit.bytes ? whole : jsonOf(summary))
    .catch((error) => log.warn({ ...queue, cause: messageOf(error) }, "Could not publish to an error topic"));
}
