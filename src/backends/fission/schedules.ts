// The TimeTriggers that the platform's scheduler fires, and how it takes them over from Fission's timer.

import { type TimeTrigger, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { Informer } from "#store/informer.ts";
import { annotations } from "#store/labels.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { parseSchedule, validateSchedule } from "#triggers/cron.ts";
import type { ScheduledCall } from "#triggers/scheduled-run.ts";
import type { ScheduleSource } from "#triggers/scheduler.ts";
import { cronOf, isParked, isSwitchedOff, sinceOf, withSchedule } from "./time-trigger.ts";
import { isOwnSchedule } from "./triggers.ts";

export interface TimeTriggerOptions extends Background {
  store: ObjectStore;
  /** Where Fission's timer runs, it keeps the plain triggers. Elsewhere all are the scheduler's. */
  hasFissionTimer: boolean;
  /** A cluster may have functions of no tenant's, or of another installation's. */
  tenants: { get(namespace: string): unknown; onChange(listener: () => void): void };
}

/** What Fission's timer is given to learn that a trigger is parked. Until then a time may still be its own. */
const HANDOVER_MS = 2000;

export class TimeTriggerSchedules implements ScheduleSource {
  readonly takeOvers: ReconcileLoop;

  private constructor(
    private readonly options: TimeTriggerOptions,
    private readonly triggers: Informer<TimeTrigger>,
  ) {
    const { signal, log } = options;
    this.takeOvers = new ReconcileLoop((key) => this.#takeOver(key), {
      name: "time-triggers",
      concurrency: 4,
      signal,
      log,
    });
    this.onChange((key) => this.takeOvers.enqueue(key));
  }

  static async start(options: TimeTriggerOptions): Promise<TimeTriggerSchedules> {
    const { store, signal, log } = options;
    return new TimeTriggerSchedules(options, await Informer.start(store, TimeTriggers, { signal, log }));
  }

  scheduleOf(key: ObjectKey): ScheduledCall | undefined {
    const trigger = this.#find(key);
    if (!trigger || !this.#isTakenOver(trigger) || isSwitchedOff(trigger)) return undefined;
    const { metadata, spec } = trigger;
    const headers = { "x-fission-timer-name": key.name };
    return {
      key: metadata,
      function: spec.functionref.name,
      cron: cronOf(trigger),
      since: sinceOf(trigger),
      after: sinceOf(trigger),
      request: { method: spec.method || "POST", path: requestPathOf(spec.subpath), headers },
    };
  }

  onChange(listener: (key: ObjectKey) => void): void {
    const { tenants, signal } = this.options;
    // A trigger may be seen before its tenant is.
    const strangers = new Map<string, ObjectKey>();
    this.triggers.subscribe((key, { after }) => {
      if (after && !tenants.get(key.namespace)) strangers.set(formatKey(key), key);
      else strangers.delete(formatKey(key));
      listener(key);
    });
    tenants.onChange(() => {
      if (signal.aborted) return;
      for (const [id, key] of strangers)
        if (tenants.get(key.namespace) && strangers.delete(id)) listener(key);
    });
  }

  #find(key: ObjectKey): TimeTrigger | undefined {
    const trigger = this.options.tenants.get(key.namespace) ? this.triggers.get(key) : undefined;
    return trigger?.metadata.deletionTimestamp ? undefined : trigger;
  }

  #isTakenOver(trigger: TimeTrigger): boolean {
    return this.options.hasFissionTimer
      ? isParked(trigger)
      : trigger.metadata.annotations?.[annotations.scheduleSince] !== undefined;
  }

  /** For what release 0.1.20 stored, and for a `cron` that was edited with kubectl. */
  async #takeOver(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const { store, hasFissionTimer } = this.options;
    const trigger = this.#find(key);
    if (!trigger || this.#isTakenOver(trigger)) return undefined;
    const cron = cronOf(trigger);
    if (hasFissionTimer && (!isOwnSchedule(trigger) || validateSchedule(cron))) return undefined;
    const againInMs = hasFissionTimer && delayPastNearTime(cron);
    if (againInMs) return { againInMs };
    const since = new Date(Date.now() + (hasFissionTimer ? HANDOVER_MS : 0)).toISOString();
    await store.update(TimeTriggers, withSchedule(trigger, cron, { parks: hasFissionTimer, since }));
    return undefined;
  }
}

/** A time during the handover might be fired by nobody, so it is left to Fission first, unless the next is as near. */
function delayPastNearTime(cron: string): number | undefined {
  const schedule = parseSchedule(cron);
  const now = Date.now();
  // Fission's timer may not have fired a time that has only just passed.
  const near = schedule.nextAfter(new Date(now - HANDOVER_MS / 2));
  if (!near || near.getTime() > now + 2 * HANDOVER_MS) return undefined;
  const gapMs = (schedule.nextAfter(near)?.getTime() ?? Infinity) - near.getTime();
  return gapMs > 3 * HANDOVER_MS ? near.getTime() + HANDOVER_MS / 2 + 1 - now : undefined;
}

/** Escapes whatever may not stand in a request line. */
function requestPathOf(subpath = ""): string {
  const { pathname, search } = new URL(`http://function/${subpath.replace(/^\//, "")}`);
  return pathname + search;
}
