// What every call that is made for a message has in common, whether a tenant published it or it is an async call.

import type { AsyncResult } from "#history/async-records.ts";
import {
  type FunctionRunner,
  type InvokeRequest,
  type InvokeResult,
  REQUEST_ID_HEADER,
} from "#invocation/runner.ts";
import type { DeliveryContext } from "#queue/consumer.ts";
import type { Message } from "#queue/message.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { ignoring } from "#support/problem.ts";

interface MessageRequest extends Pick<InvokeRequest, "method" | "path" | "callerPath"> {
  headers: Record<string, string>;
  trigger: NonNullable<InvokeRequest["trigger"]>;
}

const EXCERPT_BYTES = 1000;
/** The platform's own refusals: a limit on calls, a suspended tenant, a function switched off, a router away. */
const REFUSALS = ["rate_limited", "forbidden", "unavailable", "bad_gateway"] as const;

/** Resolves to nothing if the platform refused the call. All attempts have the message's id as their request id. */
export async function callWithMessage(
  { invoker, fn }: { invoker: FunctionRunner; fn: ObjectKey },
  { id, failures, body, trace }: Message,
  request: MessageRequest,
  { signal, turns }: DeliveryContext,
): Promise<InvokeResult | undefined> {
  const attempt = failures + 1;
  const own = { [REQUEST_ID_HEADER]: id, "x-sless-message-id": id, "x-sless-attempt": String(attempt) };
  async function call(): Promise<InvokeResult | undefined> {
    signal.throwIfAborted();
    const headers = new Headers({ ...request.headers, ...trace, ...own });
    const sent = body.length > 0 || request.method === "POST" ? body : undefined;
    return invoker
      .call(fn, { ...request, headers, body: sent, signal, trigger: { ...request.trigger, attempt } })
      .catch(ignoring(...REFUSALS));
  }
  const { result, hadCompany } = await turns.together(call);
  // A process that ends takes all its calls along. Only a call that ends one by itself is to blame.
  return result?.crashed && hadCompany ? turns.alone(call) : result;
}

/** Reads to the end, since the handler is at work and may yet fail until then, and keeps the start. */
export async function readAnswer({ body }: Response, mostBytes = EXCERPT_BYTES): Promise<AsyncResult> {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if (size < mostBytes) kept.push(chunk);
    size += chunk.length;
  }
  return { text: Buffer.concat(kept).toString("utf8", 0, mostBytes), isTruncated: size > mostBytes };
}

export function causeOf({ response, failure, thrown }: InvokeResult, answer: AsyncResult): string {
  return (
    failure ??
    thrown ??
    say("delivery_answered", { status: response.status, body: answer.text.slice(0, EXCERPT_BYTES) }).trim()
  );
}
