import { setImmediate as nextTurn } from "node:timers/promises";
import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { MalformedResponseError, type Reply, UnreachedError } from "#backends/local/http/exchange.ts";
import type { Exit } from "#backends/local/sandbox/child.ts";
import { takeNotes, timedOut, workOutcome } from "#invocation/adapter-notes.ts";
import { CallTimer } from "#invocation/call-timer.ts";
import type { CallHeaders, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { unlessAborted } from "#invocation/unless-aborted.ts";
import type { Informer } from "#store/informer.ts";
import type { ObjectKey } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import { pause } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { isOutOfMemory, withoutRuntimeFrames } from "./failures.ts";
import type { Instance } from "./instance.ts";
import type { RuntimeProcess } from "./runtime-process.ts";
import { FunctionDeleted, type ProcessScheduler } from "./scheduler.ts";

/** The header in which a runtime server reports the cause of its own 500, in base64. */
const FAILURE_HEADER = "x-sless-runtime-failure";
const ATTEMPTS = 4;

/** Forwards a call to a process and returns the response, as Fission's router does. */
export class Dispatcher {
  constructor(
    private readonly context: EngineContext,
    private readonly functions: Informer<FissionFunction>,
    private readonly scheduler: ProcessScheduler,
  ) {}

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    // Waiting one event loop turn lets the informers see every write made before this call. An HTTP call
    // already arrives in a new turn.
    if (call.trigger?.type !== "http") await nextTurn();
    const answeredBy = { namespace: target.namespace, name: target.name };
    let coldStart = false;
    try {
      for (let attempt = 1; ; attempt++) {
        const fn = this.functions.get(target) ?? (await this.context.store.get(Functions, target));
        if (!fn) return failed(404, "404 page not found", notFound(Functions, target).message);
        call.signal?.throwIfAborted();
        const instance = await this.scheduler.acquire(fn, call);
        coldStart ||= !instance.process;
        const answer = await unlessAborted(this.#attempt(instance, call, attempt < ATTEMPTS), call.signal);
        if (!answer) continue;
        const { response, socket, ended, settled, failure, thrown } = answer;
        const { version } = instance;
        return { response, socket, ended, settled, failure, thrown, coldStart, answeredBy, version };
      }
    } catch (error) {
      return { ...this.#resultOfFailure(error, call), coldStart, answeredBy };
    }
  }

  #resultOfFailure(error: unknown, call: InvokeRequest): InvokeResult {
    if (isProblem(error, "rate_limited")) throw error;
    if (error instanceof FunctionDeleted) return failed(404, "404 page not found", error.message);
    const crashed = error instanceof ProcessEnded;
    return { ...failed(500, "error sending request to function", this.#explain(error, call)), crashed };
  }

  /** Returns undefined if the call certainly reached no handler and should be retried. */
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
      // The old version may have failed only because its Package or Secret was deleted.
      if (mayRetry && instance.isOutdated) return undefined;
      throw error;
    }
    try {
      addForwardedHost(call.headers);
      if (call.webSocket) return await this.#openWebSocket(instance, process, call);
      return await this.#send(instance, process, call);
    } catch (error) {
      if (mayRetry && error instanceof UnreachedError) return undefined;
      throw await explainDisconnect(error, process);
    }
  }

  /**
   * The call holds its slot, and its time runs, until the body and the work after it have ended. That is so even if the
   * caller disconnects, because the handler still runs.
   */
  async #send(instance: Instance, process: RuntimeProcess, call: InvokeRequest): Promise<InvokeResult> {
    const timer = this.#startTimer(instance, call, (problem) => exchange.abort(problem));
    const release = this.#releaser(timer, instance, process);
    let onOver = release;
    // The release waits until the response is read, because that may drain the process or tell of more work.
    let exchange = process.client.send(call, (error) => queueMicrotask(() => onOver(error)));
    const reply = await exchange.reply;
    const { thrown, awaitWork } = takeNotes(reply.headers);
    const result = this.#answerOf(reply, instance, process);
    result.thrown = thrown;
    if (!awaitWork) return result;

    const worked = Promise.withResolvers<Headers | undefined>();
    onOver = (error) => {
      if (error) {
        release(error);
        return worked.resolve(undefined);
      }
      exchange = process.client.send(awaitWork, release);
      exchange.reply.then(
        ({ headers }) => worked.resolve(headers),
        async (cause) => worked.reject(await explainDisconnect(cause, process)),
      );
    };
    return { ...result, settled: workOutcome(worked.promise) };
  }

  #releaser(timer: CallTimer, instance: Instance, process: RuntimeProcess): (error?: unknown) => void {
    return (error) => {
      timer.stop();
      if (error) void this.#releaseAfter(error, instance, process);
      else this.scheduler.release(instance);
    };
  }

  /** As on Fission, only the handshake takes a slot and has a timeout. */
  async #openWebSocket(
    instance: Instance,
    process: RuntimeProcess,
    call: InvokeRequest,
  ): Promise<InvokeResult> {
    const timeout = new AbortController();
    const timer = this.#startTimer(instance, call, (problem) => timeout.abort(problem));
    const release = this.#releaser(timer, instance, process);
    try {
      const result = await process.client.openWebSocket({ ...call, signal: timeout.signal });
      if (result.socket) this.scheduler.holdFor(instance, result.socket);
      if (result.socket || !result.ended) release();
      else void result.ended.then(release);
      return result;
    } catch (thrown) {
      const error = timeout.signal.reason ?? thrown;
      release(error);
      throw error;
    }
  }

  #startTimer(instance: Instance, { body }: InvokeRequest, abort: (problem: Problem) => void): CallTimer {
    const { timeoutMs } = instance.pool.policy;
    return new CallTimer(body, timeoutMs, () => {
      // A single handler cannot be stopped, so its process is drained and ends after its other calls.
      this.scheduler.drain(instance);
      abort(timedOut(timeoutMs));
    });
  }

  async #releaseAfter(error: unknown, instance: Instance, process: RuntimeProcess): Promise<void> {
    if (error instanceof UnreachedError) this.scheduler.drain(instance);
    // The slot is held while the process may be exiting, so that the next call is not sent to it.
    else if (!isProblem(error) && !(error instanceof MalformedResponseError)) await exitOf(process);
    this.scheduler.release(instance);
  }

  #answerOf(reply: Reply, instance: Instance, process: RuntimeProcess): InvokeResult {
    const { status, headers, body } = reply;
    const ended = reply.ended && explainEnd(reply.ended, process);
    const reported = status === 500 ? headers.get(FAILURE_HEADER) : null;
    if (reported === null) return { response: new Response(body, { status, headers }), ended };

    headers.delete(FAILURE_HEADER);
    let failure = withoutRuntimeFrames(Buffer.from(reported, "base64").toString());
    if (isOutOfMemory(failure)) {
      this.scheduler.drain(instance);
      failure = `${process.explainOutOfMemory()}\n${failure}`;
    }
    return { response: new Response(body, { status, headers }), ended, failure };
  }

  #explain(error: unknown, call: InvokeRequest): string {
    if (this.context.signal.aborted) return say("server_stopping");
    if (call.signal?.aborted) return say("caller_went_away");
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
  return Promise.race([process.exited, pause(process.exitNoticeMs).then(() => undefined)]);
}

class ProcessEnded extends Problem {}

async function explainDisconnect(error: unknown, process: RuntimeProcess): Promise<Problem> {
  if (isProblem(error)) return error;
  if (error instanceof MalformedResponseError) {
    return new Problem("bad_gateway", coded("answer_not_http", { cause: error.message }));
  }
  const exit = await exitOf(process);
  return exit
    ? new ProcessEnded("bad_gateway", process.explainExit(say("process_ended"), exit))
    : new Problem("bad_gateway", messageOf(error));
}

/** An answer that has begun cannot say why it failed, so the cause is taken from what the process has printed. */
async function explainEnd(ended: Promise<unknown>, process: RuntimeProcess): Promise<Problem | undefined> {
  const printed = process.watchErrors();
  const error = await ended;
  if (!error || isProblem(error)) return error as Problem | undefined;
  const exit = await exitOf(process);
  if (exit) return new Problem("bad_gateway", process.explainExit(say("answer_broken_off_by_exit"), exit));
  const summary =
    error instanceof MalformedResponseError
      ? say("answer_broken_off_because", { cause: error.message })
      : say("answer_broken_off");
  return new Problem("bad_gateway", `${summary}\n${withoutRuntimeFrames(printed())}`.trim());
}
