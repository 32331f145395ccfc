// Calls a function with a message, and says what is to become of the message.

import type { FunctionRunner, InvokeRequest } from "#invocation/runner.ts";
import type { Outcome } from "#queue/consumer.ts";
import type { Message } from "#queue/message.ts";
import type { ObjectKey } from "#store/store.ts";
import { isProblem, type ProblemCode } from "#support/problem.ts";

export interface Delivery {
  runner: FunctionRunner;
  target: ObjectKey;
  trigger: string;
  queue: string;
  headers: Record<string, string>;
  /** Takes the answer of a call that succeeded. */
  onAnswer?(response: Response, signal: AbortSignal): Promise<void>;
}

const EXCERPT_BYTES = 1000;

/** The platform's own refusals: a limit on calls, a suspended tenant, a function switched off, a router away. */
const REFUSALS: ProblemCode[] = ["rate_limited", "forbidden", "unavailable", "bad_gateway"];

export async function deliver(delivery: Delivery, message: Message, signal: AbortSignal): Promise<Outcome> {
  const { runner, target, onAnswer = discard } = delivery;
  const answer = await runner.call(target, { ...callOf(delivery, message), signal }).catch((error) => {
    if (!isProblem(error, ...REFUSALS)) throw error;
  });
  if (!answer) return "postponed";

  const { response, failure } = answer;
  if (failure || !response.ok) {
    const said = await excerptOf(response);
    return { cause: failure ?? `The function answered ${response.status}. ${said}`.trim() };
  }
  await onAnswer(response, signal);
  return "done";
}

function callOf({ headers, queue, trigger }: Delivery, { id, failures, body }: Message): InvokeRequest {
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
    trigger: { type: "queue", name: trigger },
  };
}

/** The handler is at work, and may yet fail, until its body ends. */
async function discard(response: Response): Promise<void> {
  await response.body?.pipeTo(new WritableStream());
}

async function excerptOf({ body }: Response): Promise<string> {
  let excerpt = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    excerpt = Buffer.concat([excerpt, chunk]);
    if (excerpt.length >= EXCERPT_BYTES) break;
  }
  return excerpt.toString("utf8", 0, EXCERPT_BYTES);
}
