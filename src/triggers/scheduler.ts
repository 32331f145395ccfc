import type { FunctionRunner } from "#invocation/runner.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { messageOf } from "#support/problem.ts";
import { parseSchedule, type Schedule, validateSchedule } from "./cron.ts";

/** A function that is to be called on a schedule, whichever object or setting asks for that. */
export interface ScheduledCall {
  /** Of the trigger. A new uid starts the schedule afresh. */
  key: ObjectKey & { uid?: string };
  /** In the history, unless that is the name in `key`. */
  name?: string;
  function: string;
  cron: string;
  /** When it last fired, or began. A schedule that was active before this process ran it keeps its rhythm. */
  since?: string;
  /** Its times pass with no call. */
  isPaused?: boolean;
  request?: { method: string; path: string; headers: Record<string, string> };
  /** Stores the time of a call, which is not made until that is done. */
  record?(time: string): Promise<void>;
}

interface NextRun {
  uid: string | undefined;
  cron: string;
  schedule: Schedule;
  /** Missing if the schedule has no more times. */
  due: Date | undefined;
}

export interface SchedulerOptions extends Background {
  invoker: FunctionRunner;
}

/** A time that was missed by less than this, as in a change of leader, is made up for. */
const GRACE_MS = 60_000;

/** Makes scheduled calls through the invoker, so that they count for the history, the limits and suspension. */
export class Scheduler {
  readonly #nextRuns = new Map<string, NextRun>();
  readonly #calls = new Map<string, Promise<void>>();

  constructor(private readonly options: SchedulerOptions) {}

  /** Makes the call if it is due, and tells when to ask again. */
  async keep(call: ScheduledCall): Promise<{ againInMs: number } | undefined> {
    const { key, cron } = call;
    const id = formatKey(key);
    const known = this.#nextRuns.get(id);
    const nextRun = known?.cron === cron && known.uid === key.uid ? known : firstRunOf(call);
    this.#nextRuns.set(id, nextRun);

    if (nextRun.due && nextRun.due.getTime() <= Date.now()) {
      // A trigger makes one call at a time, and a time that comes during it is skipped.
      if (!this.#calls.has(id) && !call.isPaused) {
        await call.record?.(new Date().toISOString());
        this.#calls.set(
          id,
          this.#fire(call).finally(() => this.#calls.delete(id)),
        );
      }
      nextRun.due = nextRun.schedule.nextAfter(new Date());
    }
    return nextRun.due && { againInMs: nextRun.due.getTime() - Date.now() };
  }

  drop(trigger: ObjectKey): void {
    this.#nextRuns.delete(formatKey(trigger));
  }

  /** Keeps the schedules of a source that has no reconciler. Enqueue a key whenever its schedule may have changed. */
  follow(scheduleOf: (key: ObjectKey) => ScheduledCall | undefined): ReconcileLoop {
    const { signal, log } = this.options;
    const reconcile: Reconcile = async (key) => {
      const call = scheduleOf(key);
      const cause = call && validateSchedule(call.cron);
      if (call && !cause) return this.keep(call);
      if (cause) log.warn({ ...key, cause }, "A time trigger cannot run");
      this.drop(key);
      return undefined;
    };
    return new ReconcileLoop(reconcile, { name: "schedules", concurrency: 16, signal, log });
  }

  async idle(): Promise<void> {
    await Promise.all(this.#calls.values());
  }

  async #fire({ key, name: trigger = key.name, function: name, request }: ScheduledCall): Promise<void> {
    const { namespace } = key;
    const { invoker, signal, log } = this.options;
    const warn = (fields: object): unknown =>
      signal.aborted || log.warn({ namespace, name, trigger, ...fields }, "A scheduled call failed");
    try {
      const { response, failure } = await invoker.call(
        { namespace, name },
        {
          method: "POST",
          path: "/",
          ...request,
          headers: new Headers(request?.headers),
          trigger: { type: "timer", name: trigger },
          signal,
        },
      );
      // The handler is at work until its body ends.
      await response.body?.pipeTo(new WritableStream(), { signal });
      if (failure || response.status >= 400) warn({ status: response.status, cause: failure });
    } catch (error) {
      warn({ cause: messageOf(error) });
    }
  }
}

function firstRunOf({ key: { uid }, cron, since }: ScheduledCall): NextRun {
  const schedule = parseSchedule(cron);
  if (!since) return { uid, cron, schedule, due: schedule.nextAfter(new Date()) };
  const earliest = new Date(Date.now() - GRACE_MS);
  const due = schedule.nextAfter(new Date(since));
  return { uid, cron, schedule, due: due && due >= earliest ? due : schedule.nextAfter(earliest) };
}
