import type { Invocation } from "#history/history.ts";
import { BACKGROUND } from "#history/records.ts";
import type { ObjectKey } from "#store/store.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { noteCallAt } from "#support/time-slices.ts";
import { type FunctionSource, memoryOf } from "./function-index.ts";
import {
  type FunctionRunner,
  type InvokeRequest,
  type InvokeResult,
  REQUEST_ID_HEADER,
  withoutQuery,
} from "./runner.ts";
import { pickShare } from "./serving.ts";
import type { Throttle } from "./throttle.ts";

export interface InvokerOptions {
  runner: FunctionRunner;
  throttle: Throttle;
  isSuspended(namespace: string): boolean;
  functions: FunctionSource;
  /** These two are called on the request's path, so they must only take note. */
  record(invocation: Invocation, workload: string): void;
  /** Called as a version that runs beside the live one gets a call, so that a rollout can see calls that hang. */
  recordStart(fn: ObjectKey, version: number): void;
}

/** What an instance computed while it had no call. */
export interface BackgroundWork {
  fn: ObjectKey;
  /** The name under which its version runs. */
  workload: string;
  durationMs: number;
  /** Set if the instance was stopped for it. */
  failure?: string;
}

type Timing = { started: number } & Pick<Invocation, "waitedMs" | "waitReason">;

/** Stands for a caller that left before the answer, as in nginx's logs. */
const CALLER_LEFT = 499;

/** The runner that every call goes through, whatever caused it: it applies the limits, picks the version and keeps the record. */
export class Invoker implements FunctionRunner {
  /** Set once the platform is stopping. It cuts off the calls that outlast this `performance.now()`. */
  shutdown?: { deadline: number; cause: Problem };
  #laterWork = 0;

  constructor(private readonly options: InvokerOptions) {}

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const { throttle, isSuspended } = this.options;
    if (isSuspended(target.namespace)) throw new Problem("forbidden", coded("tenant_suspended"));
    const leave = call.turn ? await this.#awaitTurn(target, call.turn) : throttle.enter(target.namespace);
    if (!call.headers.has(REQUEST_ID_HEADER)) call.headers.set(REQUEST_ID_HEADER, crypto.randomUUID());
    let { workload, version } = this.#choose(target, call);
    const timing: Timing = { started: performance.now() };
    call.onWait = (ms, reason) => {
      timing.waitedMs = (timing.waitedMs ?? 0) + ms;
      timing.waitReason = reason;
      // A deploy may have replaced the version meanwhile.
      version &&= this.options.functions.get(workload)?.serving?.version ?? version;
    };
    try {
      const answer = await this.options.runner.call(workload, call);
      const { response, coldStart, failure, thrown, ended, settled } = answer;
      const picked = call.weighted && answer.answeredBy;
      // The function is not to blame if its caller left, or did not send its body.
      if (failure && (call.trigger?.type === "http" || call.trigger?.attempt)) call.signal?.throwIfAborted();
      const finish = (breakage?: Problem, laterFailure?: string): void => {
        leave();
        const status = breakage?.status ?? response.status;
        const error = failure ?? thrown ?? breakage?.message ?? laterFailure;
        this.#record(picked ?? target, picked ?? workload, call, {
          timing,
          status,
          coldStart,
          error,
          workFailed: laterFailure === undefined ? undefined : true,
          version: answer.version ?? version,
        });
      };
      // A function is at work until its stream or its socket ends, and until the work after its answer does.
      if (settled) answer.settled = this.#afterWork(ended, settled, finish);
      else if (ended) void ended.then((breakage) => finish(this.#cutOffCause ?? breakage));
      else finish();
      return answer;
    } catch (thrown) {
      leave();
      const { status, error } = outcomeOf(thrown, this.#cutOffCause ?? call.signal?.reason);
      this.#record(target, workload, call, { timing, status, error: causeOf(error), version });
      throw error;
    }
  }

  recordBackgroundWork({ fn: { namespace, name }, workload, durationMs, failure }: BackgroundWork): void {
    const { functions, record } = this.options;
    const fn = functions.get({ namespace, name: workload });
    if (!fn) return;
    const entry = {
      ...{ namespace, function: name, trigger: BACKGROUND, method: "", path: "", requestId: "", durationMs },
      ...{ time: Date.now() - Math.round(durationMs), status: failure ? 504 : 200, error: failure },
      ...{ memoryMb: fn.memoryMb, version: fn.serving?.version },
    };
    record(entry, workload);
  }

  /** Whether any call has answered and is still at work. */
  get hasLaterWork(): boolean {
    return this.#laterWork > 0;
  }

  get #cutOffCause(): Problem | undefined {
    return this.shutdown && performance.now() >= this.shutdown.deadline ? this.shutdown.cause : undefined;
  }

  /** Whoever waits for the result finds the call's record there. */
  async #afterWork(
    ended: InvokeResult["ended"],
    settled: Promise<string | undefined>,
    finish: (breakage?: Problem, laterFailure?: string) => void,
  ): Promise<string | undefined> {
    this.#laterWork++;
    const [breakage, cause] = await Promise.all([ended, settled]);
    this.#laterWork--;
    finish(breakage, cause && (this.#cutOffCause?.message ?? cause));
    return cause;
  }

  async #awaitTurn(target: ObjectKey, turn: NonNullable<InvokeRequest["turn"]>): Promise<() => void> {
    const leave = await this.options.throttle.enterInTurn(target.namespace, turn.signal);
    try {
      turn.begin();
      return leave;
    } catch (error) {
      leave();
      throw error;
    }
  }

  #choose(target: ObjectKey, call: InvokeRequest): { workload: ObjectKey; version?: number } {
    if (call.weighted) return { workload: target };
    const { functions, recordStart } = this.options;
    const fn = functions.get(target);
    const workload = {
      namespace: target.namespace,
      name: call.workload ?? pickShare(fn?.serving)?.workload ?? target.name,
    };
    // A function that is switched off refuses calls for all its versions.
    const version =
      workload.name === target.name || fn?.isOff ? undefined : functions.get(workload)?.serving?.version;
    if (version === undefined) return { workload: target, version: fn?.serving?.version };
    recordStart(target, version);
    return { workload, version };
  }

  #record(
    fn: ObjectKey,
    workload: ObjectKey,
    call: InvokeRequest,
    outcome: Pick<Invocation, "status" | "coldStart" | "error" | "workFailed" | "version"> & {
      timing: Timing;
    },
  ): void {
    const { started, waitedMs, waitReason } = outcome.timing;
    const durationMs = performance.now() - started;
    noteCallAt(started + durationMs);
    const invocation = {
      namespace: fn.namespace,
      function: fn.name,
      time: Date.now() - Math.round(durationMs),
      trigger: call.trigger?.type ?? "direct",
      triggerName: call.trigger?.name,
      method: call.method,
      path: call.callerPath ?? withoutQuery(call.path),
      status: outcome.status,
      durationMs,
      waitedMs,
      waitReason,
      coldStart: outcome.coldStart,
      requestId: call.headers.get(REQUEST_ID_HEADER) ?? "",
      error: outcome.error,
      workFailed: outcome.workFailed,
      memoryMb: memoryOf(this.options.functions, workload),
      version: outcome.version,
      attempt: call.trigger?.attempt,
    };
    this.options.record(invocation, workload.name);
  }
}

function outcomeOf(thrown: unknown, abortReason: unknown): { status: number; error: unknown } {
  if (isProblem(abortReason)) return { status: abortReason.status, error: abortReason };
  if (isProblem(thrown, "rate_limited")) return { status: thrown.status, error: thrown };
  return { status: abortReason ? CALLER_LEFT : 502, error: thrown };
}

/** The runtime's own text for an abort names no cause, and has no translation. */
function causeOf(error: unknown): string {
  return error instanceof Error && error.name === "AbortError" ? say("call_cut_off") : messageOf(error);
}
