import type { Invocation } from "#history/history.ts";
import type { ObjectKey } from "#store/store.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { type FunctionRunner, type InvokeRequest, type InvokeResult, REQUEST_ID_HEADER } from "./runner.ts";
import type { Throttle } from "./throttle.ts";

export interface InvokerOptions {
  runner: FunctionRunner;
  throttle: Throttle;
  isSuspended(namespace: string): boolean;
  memoryMbOf(fn: ObjectKey): number;
  /** Called on the request's path, so it must only take note. */
  record(invocation: Invocation): void;
}

/** Stands for a caller that left before the answer, as in nginx's logs. */
const CALLER_LEFT = 499;

/** The runner that every call goes through, whatever caused it: it applies the limits and keeps the record. */
export class Invoker implements FunctionRunner {
  constructor(private readonly options: InvokerOptions) {}

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const { throttle, isSuspended } = this.options;
    if (isSuspended(target.namespace)) throw new Problem("forbidden", "This tenant is suspended.");
    const leave = throttle.enter(target.namespace);
    if (!call.headers.has(REQUEST_ID_HEADER)) call.headers.set(REQUEST_ID_HEADER, crypto.randomUUID());
    const started = performance.now();
    try {
      const answer = await this.options.runner.call(target, call);
      const { answeredBy = target, response, coldStart, failure, ended } = answer;
      // The function is not to blame if its caller left, or did not send its body.
      if (failure && call.trigger?.type === "http") call.signal?.throwIfAborted();
      const finish = (breakage?: Problem): void => {
        leave();
        const status = breakage?.status ?? response.status;
        this.#record(answeredBy, call, { started, status, coldStart, error: failure ?? breakage?.message });
      };
      // A function is at work until its stream or its socket ends.
      if (ended) void ended.then(finish);
      else finish();
      return answer;
    } catch (thrown) {
      leave();
      const reason = call.signal?.reason;
      const [status, error] = isProblem(reason)
        ? [reason.status, reason]
        : [reason ? CALLER_LEFT : 502, thrown];
      this.#record(target, call, { started, status, error: messageOf(error) });
      throw error;
    }
  }

  #record(
    fn: ObjectKey,
    call: InvokeRequest,
    outcome: Pick<Invocation, "status" | "coldStart" | "error"> & { started: number },
  ): void {
    const durationMs = performance.now() - outcome.started;
    const query = call.path.indexOf("?");
    this.options.record({
      namespace: fn.namespace,
      function: fn.name,
      time: Date.now() - Math.round(durationMs),
      trigger: call.trigger?.type ?? "direct",
      triggerName: call.trigger?.name,
      method: call.method,
      // A query may hold the caller's secrets.
      path: query === -1 ? call.path : call.path.slice(0, query),
      status: outcome.status,
      durationMs,
      coldStart: outcome.coldStart,
      requestId: call.headers.get(REQUEST_ID_HEADER) ?? "",
      error: outcome.error,
      memoryMb: this.options.memoryMbOf(fn),
    });
  }
}
