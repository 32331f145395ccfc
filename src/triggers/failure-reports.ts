// Tells a function's `on_failure` function what has failed for good.

import type { Invocation } from "#history/history.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { retryUntilAborted } from "#queue/broker.ts";
import { type Message, retryDelaySec, textOrBase64 } from "#queue/message.ts";
import type { ObjectKey } from "#store/store.ts";
import { retry } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { messageOf } from "#support/problem.ts";
import type { TraceContext } from "#support/trace-context.ts";
import type { AsyncCalls, AsyncRequest } from "./async-calls.ts";
import { DEFAULT_RETRIES } from "./defaults.ts";
import { causeOf, readAnswer } from "./delivery.ts";
import { causes } from "./schedule-plan.ts";

export interface Failure {
  kind: "message" | "async" | "job" | "schedule" | "rollout";
  cause: string;
  /** Of the call, by which its lines are found. */
  requestId?: string;
  /** More fields of the report, such as the name of the queue. */
  details: Record<string, string | number | undefined>;
  body?: Uint8Array;
  trace?: TraceContext;
}

export interface FailureReporter {
  /** Resolves once the report is stored, or has been given up. It fails only if the signal aborts first. */
  report(fn: ObjectKey, failure: Failure, signal: AbortSignal): Promise<void>;
  /** For a caller that must not wait for the broker. */
  reportLater(fn: ObjectKey, failure: Failure): void;
}

export interface FailureReportsOptions extends Background {
  functions: FunctionSource;
  /** Missing where the installation has no broker. A report is then kept in memory alone. */
  asyncCalls: AsyncCalls | undefined;
  invoker: FunctionRunner;
  /** Adds a line to a function's log, where its owner will look. */
  writeLine(fn: ObjectKey, line: string, requestId: string | undefined): void;
}

const LONGEST_CAUSE = 4096;

export function failureOfMessage(
  kind: "message" | "async",
  { id, failures, failure, body, trace }: Message,
  details: Failure["details"],
): Failure {
  return {
    kind,
    cause: failure?.cause ?? "",
    requestId: id,
    details: { ...details, attempts: failures },
    body,
    trace,
  };
}

/** A scheduled call is not retried, so each failure is for good. Of the skips, only one that a crash caused is a failure. */
export function reportIfFailed(failures: Pick<FailureReporter, "reportLater">, call: Invocation): void {
  const { namespace, function: name, status, error, requestId } = call;
  if (call.skipped ? error !== causes.lost : status < 400 && !error) return;
  const cause = error ?? say("function_answered", { status });
  const details = { trigger: call.triggerName, version: call.version };
  failures.reportLater({ namespace, name }, { kind: "schedule", cause, requestId, details });
}

/** A report is an async call. One that fails is not reported in turn, so no chain of `on_failure` can loop. */
export class FailureReports implements FailureReporter {
  constructor(private readonly options: FailureReportsOptions) {}

  async report(fn: ObjectKey, failure: Failure, signal: AbortSignal): Promise<void> {
    const { functions, asyncCalls, writeLine } = this.options;
    const name = functions.get(fn)?.onFailure;
    if (!name) return;
    const handler = { namespace: fn.namespace, name };
    try {
      const known = functions.get(handler);
      if (!known || known.isJob || known.isAside) throw new Error(say("no_function_of_that_name"));
      const request = requestOf(fn, failure, asyncCalls?.bodyLimit.bytes ?? 0);
      if (asyncCalls) await retryUntilAborted(() => asyncCalls.accept(handler, request), signal);
      else await this.#callDirectly(handler, request, signal);
    } catch (error) {
      signal.throwIfAborted();
      writeLine(fn, say("on_failure_not_called", { name, cause: messageOf(error) }), failure.requestId);
    }
  }

  reportLater(fn: ObjectKey, failure: Failure): void {
    const { signal, log } = this.options;
    this.report(fn, failure, signal).catch(() =>
      log.warn({ ...fn, kind: failure.kind }, "The server stopped before a failure was reported"),
    );
  }

  #callDirectly(handler: ObjectKey, request: AsyncRequest, signal: AbortSignal): Promise<void> {
    const { invoker, functions } = this.options;
    const maxRetries = functions.get(handler)?.maxRetries ?? DEFAULT_RETRIES;
    let attempt = 0;
    const call = async (): Promise<void> => {
      const trigger = { type: "async", name: request.source, attempt: ++attempt } as const;
      const answer = await invoker.call(handler, { ...request, trigger, signal });
      const result = await readAnswer(answer.response);
      if (answer.failure || answer.response.status >= 400) throw new Error(causeOf(answer, result));
    };
    return retry(call, (_, failures) => failures <= maxRetries && retryDelaySec({ failures }) * 1000, signal);
  }
}

/** The body that failed is left out if the report would be too large with it. */
function requestOf({ name }: ObjectKey, failure: Failure, mostBytes: number): AsyncRequest {
  const { kind, cause, requestId, details, body, trace } = failure;
  const summary = {
    kind,
    function: name,
    cause: cause.slice(0, LONGEST_CAUSE),
    request_id: requestId ?? null,
    failed_at: new Date().toISOString(),
    ...details,
  };
  const whole = Buffer.from(JSON.stringify({ ...summary, ...(body && textOrBase64(body)) }));
  return {
    method: "POST",
    path: "/",
    headers: new Headers({ "content-type": "application/json", ...trace }),
    body: whole.length <= mostBytes ? whole : Buffer.from(JSON.stringify(summary)),
    source: `on_failure of ${name}`,
    isReport: true,
  };
}
