// Makes a function's async calls, and keeps each one's record.

import type { AsyncProgress, AsyncRecords } from "#history/async-records.ts";
import type { IndexedFunction } from "#invocation/function-index.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/broker.ts";
import type { DeliveryContext, Outcome, Subscription } from "#queue/consumer.ts";
import type { Message } from "#queue/message.ts";
import { asyncQueueOf } from "#queue/names.ts";
import type { Queues } from "#queue/queues.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { ignoring, messageOf } from "#support/problem.ts";
import { type StoredRequest, shownRequest, storedRequestIn } from "./async-calls.ts";
import { DEFAULT_RETRIES } from "./defaults.ts";
import { callWithMessage, causeOf, readAnswer } from "./delivery.ts";
import { type FailureReporter, failureOfMessage } from "./failure-reports.ts";

export interface AsyncDeliveryPorts {
  queues: Queues;
  invoker: FunctionRunner;
  records: AsyncRecords;
  failures: FailureReporter;
}

type Attempt = Pick<AsyncProgress, "status" | "result" | "error">;

export function asyncSubscriptionOf(
  fn: ObjectKey,
  { maxRetries = DEFAULT_RETRIES, prefetch }: IndexedFunction,
  ports: AsyncDeliveryPorts,
): Subscription {
  return {
    queue: asyncQueueOf(fn),
    maxRetries,
    prefetch,
    handle: (message, context) => deliver(ports, { fn, maxRetries }, message, context),
    async onDeath(message, signal) {
      const request = storedRequestIn(message);
      if (!request || request.isReport) return;
      await ports.failures.report(fn, failureOfMessage("async", message, shownRequest(request)), signal);
    },
  };
}

async function deliver(
  ports: AsyncDeliveryPorts,
  { fn, maxRetries }: { fn: ObjectKey; maxRetries: number },
  message: Message,
  context: DeliveryContext,
): Promise<Outcome> {
  const { signal } = context;
  const { records } = ports;
  const request = storedRequestIn(message);
  if (!request) return { cause: say("not_an_async_call") };
  const call = { ...request, namespace: fn.namespace, function: fn.name, id: message.id };
  const attempts = message.failures + 1;
  const isWanted = await records.start(call, attempts).catch(ignoring("unavailable"));
  if (isWanted === undefined) return "postponed";
  if (!isWanted) return "done";

  const attempt = await attemptCall({ ...ports, fn }, message, request, context).catch(
    (error): Attempt => ({ error: messageOf(error) }),
  );
  if (!attempt || (attempt.error !== undefined && signal.aborted)) {
    await records.postpone(call).catch(ignoring("unavailable"));
    return "postponed";
  }
  const { error: cause } = attempt;
  const stateAfterFailure = attempts > maxRetries ? "failed" : "waiting";
  const state = cause === undefined ? "succeeded" : stateAfterFailure;
  // The message leaves the queue only once its end is on record.
  await retryUntilAborted(() => records.finishAttempt(call, { ...attempt, state, attempts }), signal);
  return cause === undefined ? "done" : { cause };
}

/** Resolves to nothing if the platform refused the call. A redirect is a success, as it is after a form. */
async function attemptCall(
  ports: AsyncDeliveryPorts & { fn: ObjectKey },
  message: Message,
  { method, path, callerPath, headers, source }: StoredRequest,
  context: DeliveryContext,
): Promise<Attempt | undefined> {
  const trigger = { type: "async", name: source } as const;
  const answer = await callWithMessage(
    ports,
    message,
    { method, path, callerPath, headers, trigger },
    context,
  );
  if (!answer) return undefined;
  const { status } = answer.response;
  const result = await readAnswer(answer.response, ports.queues.messageLimit.bytes);
  return { status, result, error: answer.failure || status >= 400 ? causeOf(answer, result) : undefined };
}
