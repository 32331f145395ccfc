import type { TimeTrigger } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import type { Informers } from "#backends/local/mirrors.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { expiryOf } from "#store/labels.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { messageOf } from "#support/problem.ts";
import { parseSchedule, type Schedule } from "#triggers/cron.ts";

interface NextRun {
  schedule: Schedule;
  /** Missing if the schedule has no more times. */
  due: Date | undefined;
}

/** Calls functions on their schedules. Each trigger sleeps until its next time, and makes one call at a time. */
export class Timers {
  readonly #nextRuns = new Map<string, NextRun>();
  readonly #loop: ReconcileLoop;

  constructor(
    private readonly context: EngineContext,
    private readonly informers: Pick<Informers, "timeTriggers" | "functions">,
    private readonly runner: FunctionRunner,
  ) {
    const { signal, log } = context;
    // No limit, or one tenant's slow functions would make every other schedule late.
    const concurrency = Number.POSITIVE_INFINITY;
    this.#loop = new ReconcileLoop((key) => this.#reconcile(key), {
      name: "timers",
      concurrency,
      signal,
      log,
    });
    informers.timeTriggers.subscribe((key, { before, after }) => {
      if (before?.spec.cron === after?.spec.cron) return;
      this.#nextRuns.delete(formatKey(key));
      if (after) this.#book(key, after.spec.cron);
      this.#loop.enqueue(key);
    });
  }

  idle(): Promise<void> {
    return this.#loop.idle();
  }

  #book(key: ObjectKey, cron: string): void {
    try {
      const schedule = parseSchedule(cron);
      this.#nextRuns.set(formatKey(key), { schedule, due: schedule.nextAfter(new Date()) });
    } catch (error) {
      this.context.log.warn({ ...key, cause: messageOf(error) }, "A time trigger cannot run");
    }
  }

  async #reconcile(key: ObjectKey): ReturnType<Reconcile> {
    const trigger = this.informers.timeTriggers.get(key);
    const nextRun = this.#nextRuns.get(formatKey(key));
    if (!trigger || !nextRun) return undefined;

    if (isDue(nextRun)) {
      nextRun.due = nextRun.schedule.nextAfter(new Date());
      await this.#fire(trigger);
      // Times that passed during the call are not made up for.
      if (isDue(nextRun)) nextRun.due = nextRun.schedule.nextAfter(new Date());
    }
    return nextRun.due && { againInMs: nextRun.due.getTime() - Date.now() };
  }

  async #fire({ metadata: { namespace, name }, spec }: TimeTrigger): Promise<void> {
    const { signal, log } = this.context;
    const target = { namespace, name: spec.functionref.name };
    const fn = this.informers.functions.get(target);
    if (fn && expiryOf(fn) <= Date.now()) return;

    const { response, failure } = await this.runner.call(target, {
      method: spec.method || "POST",
      path: requestPathOf(spec.subpath),
      headers: new Headers({ "x-fission-timer-name": name }),
      trigger: { type: "timer", name },
      signal,
    });
    // The handler is at work until its body ends.
    const cut = await response.body?.pipeTo(new WritableStream(), { signal }).catch(messageOf);
    const cause = failure ?? cut;
    if ((cause || response.status >= 400) && !signal.aborted) {
      log.warn({ ...target, trigger: name, status: response.status, cause }, "A scheduled call failed");
    }
  }
}

function isDue({ due }: NextRun): boolean {
  return due !== undefined && due.getTime() <= Date.now();
}

/** Escapes whatever may not stand in a request line. */
function requestPathOf(subpath = ""): string {
  const { pathname, search } = new URL(`http://function/${subpath.replace(/^\//, "")}`);
  return pathname + search;
}
