// One time of a schedule: its call, or the record of why there was none.

import { addAbortListener } from "node:events";
import type { Invocation } from "#history/history.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { type FunctionRunner, REQUEST_ID_HEADER } from "#invocation/runner.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { messageOf } from "#support/problem.ts";
import { causes, describeSkip, type Note } from "./schedule-plan.ts";
import type { ScheduleState } from "./schedule-states.ts";

/** A function that is to be called on a schedule, whichever object or setting asks for that. */
export interface ScheduledCall {
  /** Of the trigger. A new uid starts the schedule afresh. */
  key: ObjectKey & { uid?: string };
  /** In the history, unless that is the name in `key`. */
  name?: string;
  function: string;
  cron: string;
  /** What an interval is counted from. */
  since?: string;
  /** Times up to this one are none of the scheduler's business. Without it, a new schedule starts at present. */
  after?: string;
  /** A run that something else began is still going. */
  isBusy?: boolean;
  request?: { method: string; path: string; headers: Record<string, string> };
}

export interface RunOptions extends Background {
  invoker: FunctionRunner;
  functions: Pick<FunctionSource, "get">;
  isSuspended(namespace: string): boolean;
  /** For skips. The invoker records the calls. */
  record(invocation: Invocation): void;
}

/** A client that knows nothing of `skipped` still sees that the function did not run. */
const SKIP_STATUS = 503;

/** Why the call cannot be made at present, if there is a reason. */
export function obstacleOf(call: ScheduledCall, { functions, isSuspended }: RunOptions): string | undefined {
  const { namespace } = call.key;
  const fn = functions.get({ namespace, name: call.function });
  if (isSuspended(namespace)) return causes.suspended;
  if (fn?.isOff) return causes.off;
  if (fn && fn.expiry <= Date.now()) return causes.expired;
  return call.isBusy ? causes.running : undefined;
}

export function recordSkip(state: ScheduleState, note: Note, { functions, record }: RunOptions): void {
  const { namespace } = state.key;
  // A removed function's history is gone, and the next of its name must start with none.
  if (!functions.get({ namespace, name: state.function })) return;
  record({
    ...{ namespace, function: state.function, trigger: "timer", triggerName: state.name },
    ...{ time: note.due, requestId: note.id, method: state.method, path: state.path, times: note.count },
    ...{ skipped: true, status: SKIP_STATUS, error: describeSkip(note), durationMs: 0, memoryMb: 0 },
  });
}

/** A call through the invoker, which first waits until the tenant is within its limits. */
export class ScheduledRun {
  readonly #waiting = new AbortController();
  #hasBegun = false;

  constructor(
    private readonly call: ScheduledCall,
    private readonly note: Note,
    private readonly options: RunOptions,
  ) {}

  /** Why the schedule's next time cannot be run meanwhile. */
  get obstacle(): string {
    return this.#hasBegun ? causes.running : causes.waiting;
  }

  /** Has no effect on a call that has begun. */
  stopWaiting(cause: string): void {
    this.#waiting.abort(new Error(cause));
  }

  /** Resolves when the run has ended, with the cause if the call was never made. */
  async perform(signal: AbortSignal, onBegin: () => void): Promise<string | undefined> {
    const { key, name: trigger = key.name, function: name, request } = this.call;
    const { namespace } = key;
    const warn = (fields: object): unknown =>
      signal.aborted ||
      this.options.log.warn({ namespace, name, trigger, ...fields }, "A scheduled call failed");
    const begin = (): void => {
      const obstacle = obstacleOf(this.call, this.options);
      if (obstacle) throw new Error(obstacle);
      this.#hasBegun = true;
      onBegin();
    };
    try {
      const { response, failure, ended, settled } = await this.options.invoker.call(
        { namespace, name },
        {
          ...{ method: "POST", path: "/", ...request, signal },
          headers: new Headers({ ...request?.headers, [REQUEST_ID_HEADER]: this.note.id }),
          trigger: { type: "timer", name: trigger },
          turn: { signal: this.#waiting.signal, begin },
        },
      );
      // The handler is at work until its body ends. The invoker records a body that breaks off.
      await response.body?.pipeTo(new WritableStream(), { signal }).catch(() => {});
      await ended;
      if (settled) await unlessAborted(settled, signal);
      if (failure || response.status >= 400) warn({ status: response.status, cause: failure });
    } catch (error) {
      if (!this.#hasBegun) return obstacleOf(this.call, this.options) ?? messageOf(error);
      warn({ cause: messageOf(error) });
    }
    return undefined;
  }
}

/** Resolves when the work has ended or the signal aborts, and leaves no listener on the signal. */
function unlessAborted(work: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const listener = addAbortListener(signal, resolve);
  void work.then(resolve);
  return promise.finally(() => listener[Symbol.dispose]());
}
