import { isObserved, type Trigger } from "#controller/objects.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { messageOf } from "#support/problem.ts";
import { parseSchedule, type Schedule } from "./cron.ts";

interface NextRun {
  uid: string | undefined;
  schedule: string;
  due: Date | undefined;
}

/** A time that was missed by less than this, as in a change of leader, is made up for. */
const GRACE_MS = 60_000;

/** Fires cron triggers itself: Fission's timer would bypass the history, the limits and suspension. */
export class Scheduler {
  readonly #nextRuns = new Map<string, NextRun>();
  readonly #calls = new Map<string, Promise<void>>();

  constructor(private readonly options: { invoker: FunctionRunner; signal: AbortSignal; log: Log }) {}

  async keep(
    trigger: Trigger,
    record: (time: string) => Promise<void>,
  ): Promise<{ againInMs: number } | undefined> {
    const id = formatKey(trigger.metadata);
    const { schedule = "" } = trigger.spec;
    const { nextAfter } = parseSchedule(schedule);
    const { uid } = trigger.metadata;
    const known = this.#nextRuns.get(id);
    const nextRun =
      known?.schedule === schedule && known.uid === uid
        ? known
        : { uid, schedule, due: firstDue(trigger, nextAfter) };
    this.#nextRuns.set(id, nextRun);

    if (nextRun.due && nextRun.due.getTime() <= Date.now()) {
      // One call at a time: a time that comes during it is skipped.
      if (!this.#calls.has(id)) {
        await record(new Date().toISOString());
        this.#calls.set(
          id,
          this.#fire(trigger).finally(() => this.#calls.delete(id)),
        );
      }
      nextRun.due = nextAfter(new Date());
    }
    return nextRun.due && { againInMs: nextRun.due.getTime() - Date.now() };
  }

  drop(trigger: ObjectKey): void {
    this.#nextRuns.delete(formatKey(trigger));
  }

  async idle(): Promise<void> {
    await Promise.all(this.#calls.values());
  }

  async #fire({ metadata: { namespace, name }, spec }: Trigger): Promise<void> {
    const { invoker, signal, log } = this.options;
    try {
      const { response } = await invoker.call(
        { namespace, name: spec.functionRef },
        { method: "POST", path: "/", headers: new Headers(), trigger: { type: "timer", name }, signal },
      );
      await response.body?.pipeTo(new WritableStream(), { signal });
    } catch (error) {
      if (!signal.aborted)
        log.warn({ namespace, trigger: name, cause: messageOf(error) }, "A scheduled call failed");
    }
  }
}

/** A trigger that was active before this process led keeps its rhythm. Any other starts now. */
function firstDue(trigger: Trigger, nextAfter: Schedule["nextAfter"]): Date | undefined {
  const { metadata, status } = trigger;
  const since =
    isObserved(trigger) && status?.active && (status.lastScheduleTime ?? metadata.creationTimestamp);
  if (!since) return nextAfter(new Date());
  const earliest = new Date(Date.now() - GRACE_MS);
  const due = nextAfter(new Date(since));
  return due && due >= earliest ? due : nextAfter(earliest);
}
