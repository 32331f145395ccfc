import { setImmediate as nextTurn } from "node:timers/promises";
import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { MalformedResponseError, type Reply, UnreachedError } from "#backends/local/http/exchange.ts";
import type { Exit } from "#backends/local/sandbox/child.ts";
import type { CallHeaders, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import type { Informer } from "#store/informer.ts";
import type { ObjectKey } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import { pause } from "#support/async.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { isOutOfMemory, withoutRuntimeFrames } from "./failures.ts";
import type { Instance } from "./function-pool.ts";
import type { RuntimeProcess } from "./runtime-process.ts";
import type { Scheduler } from "./scheduler.ts";

/** Where a runtime server puts the cause of its own 500, in base64. */
const FAILURE_HEADER = "x-sless-runtime-failure";
const ATTEMPTS = 4;
/** A dying process drops its connections a moment before its exit is known. */
const EXIT_NOTICE_MS = 1000;

/** Carries a call to a process and its answer back, as Fission's router does. */
export class Dispatcher {
  constructor(
    private readonly context: EngineContext,
    private readonly functions: Informer<FissionFunction>,
    private readonly scheduler: Scheduler,
  ) {}

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    // One turn of the event loop lets the mirrors take in every write that came before this call.
    // One from the network has come in a turn of its own.
    if (call.trigger?.type !== "http") await nextTurn();
    const answeredBy = { namespace: target.namespace, name: target.name };
    let coldStart = false;
    try {
      for (let attempt = 1; ; attempt++) {
        const fn = this.functions.get(target) ?? (await this.context.store.get(Functions, target));
        if (!fn) return failed(404, "404 page not found", notFound(Functions, target).message);
        call.signal?.throwIfAborted();
        const instance = await this.scheduler.acquire(fn, call.signal);
        coldStart ||= !instance.process;
        const answer = await unlessAborted(this.#attempt(instance, call, attempt < ATTEMPTS), call.signal);
        if (answer) return { response: answer.response, failure: answer.failure, coldStart, answeredBy };
      }
    } catch (error) {
      const cause = this.#explain(error, call);
      return { ...failed(500, "error sending request to function", cause), coldStart, answeredBy };
    }
  }

  /** Answers with nothing if the call provably reached no handler, and is worth another attempt. */
  async #attempt(
    instance: Instance,
    call: InvokeRequest,
    mayRetry: boolean,
  ): Promise<InvokeResult | undefined> {
    let process: RuntimeProcess;
    try {
      process = instance.process ?? (await instance.started);
      call.signal?.throwIfAborted();
    } catch (error) {
      if (!instance.process) this.scheduler.drain(instance);
      this.scheduler.release(instance);
      // What the old version needed may have gone with it.
      if (mayRetry && instance.isOutdated) return undefined;
      throw error;
    }
    try {
      return this.#answerOf(await this.#send(instance, process, call), instance, process);
    } catch (error) {
      if (mayRetry && error instanceof UnreachedError) return undefined;
      throw await explainBreak(error, process);
    }
  }

  /** The call keeps its place until its body ends, even if its caller leaves: the handler is still at work. */
  #send(instance: Instance, process: RuntimeProcess, call: InvokeRequest): Promise<Reply> {
    addForwardedHost(call.headers);
    const { timeoutMs } = instance.functionPool.policy;
    const timer = setTimeout(() => {
      // A handler cannot be stopped alone, so its process ends once the calls beside it have.
      this.scheduler.drain(instance);
      exchange.abort(new Problem("timeout", `The function timed out after ${timeoutMs / 1000} s.`));
    }, timeoutMs);
    const exchange = process.client.send(call, (error) => {
      clearTimeout(timer);
      if (error) void this.#releaseAfter(error, instance, process);
      // The answer is read first, since it may say that this process must get no more calls.
      else queueMicrotask(() => this.scheduler.release(instance));
    });
    return exchange.reply;
  }

  async #releaseAfter(error: unknown, instance: Instance, process: RuntimeProcess): Promise<void> {
    if (error instanceof UnreachedError) this.scheduler.drain(instance);
    // The place is held while the process may be dying, or the next call would be sent to its death.
    else if (!isProblem(error) && !(error instanceof MalformedResponseError)) await exitOf(process);
    this.scheduler.release(instance);
  }

  #answerOf({ status, headers, body }: Reply, instance: Instance, process: RuntimeProcess): InvokeResult {
    const reported = status === 500 ? headers.get(FAILURE_HEADER) : null;
    if (reported === null) return { response: new Response(body, { status, headers }) };

    headers.delete(FAILURE_HEADER);
    let failure = withoutRuntimeFrames(Buffer.from(reported, "base64").toString());
    if (isOutOfMemory(failure)) {
      this.scheduler.drain(instance);
      failure = `${process.explainOutOfMemory()}\n${failure}`;
    }
    return { response: new Response(body, { status, headers }), failure };
  }

  #explain(error: unknown, call: InvokeRequest): string {
    if (this.context.signal.aborted) return "The server is stopping.";
    if (call.signal?.aborted) return "The caller went away before the answer came.";
    if (!isProblem(error)) this.context.log.error({ err: error }, "Could not run a function");
    return messageOf(error);
  }
}

export function failed(status: number, text: string, failure: string): InvokeResult {
  const headers = { "content-type": "text/plain; charset=utf-8" };
  return { response: new Response(text, { status, headers }), failure };
}

function addForwardedHost(headers: CallHeaders): void {
  const host = headers.get("host");
  if (host && !headers.has("forwarded") && !headers.has("x-forwarded-host")) {
    headers.set("forwarded", `host=${host};`);
    headers.set("x-forwarded-host", host);
  }
}

function exitOf(process: RuntimeProcess): Promise<Exit | undefined> {
  return Promise.race([process.exited, pause(EXIT_NOTICE_MS).then(() => undefined)]);
}

async function explainBreak(error: unknown, process: RuntimeProcess): Promise<Problem> {
  if (isProblem(error)) return error;
  if (error instanceof MalformedResponseError) {
    return new Problem("bad_gateway", `The function's answer is not valid HTTP: ${error.message}.`);
  }
  const exit = await exitOf(process);
  return new Problem(
    "bad_gateway",
    exit ? process.explainExit("The function's process ended", exit) : messageOf(error),
  );
}

/** Stops waiting when the caller leaves, and discards the answer that comes too late. */
function unlessAborted(
  answer: Promise<InvokeResult | undefined>,
  signal?: AbortSignal,
): Promise<InvokeResult | undefined> {
  if (!signal) return answer;
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      reject(signal.reason);
      answer.then((late) => late?.response.body?.cancel()).catch(() => {});
    };
    const settle = (): void => {
      signal.removeEventListener("abort", abort);
      resolve(answer);
    };
    signal.addEventListener("abort", abort);
    answer.then(settle, settle);
  });
}
