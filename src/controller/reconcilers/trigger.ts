import {
  defaults,
  FunctionJobs,
  intervalStartOf,
  isObserved,
  type Trigger,
  Triggers,
} from "#controller/objects.ts";
import { switchedOff } from "#invocation/dispatcher.ts";
import { NO_BROKER } from "#queue/queues.ts";
import { say } from "#support/messages/index.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { type Context, type Next, RESYNC, type Reconciler } from "./context.ts";
import { report } from "./lifecycle.ts";

/** An HTTP trigger needs only its status, since the gateway routes by the object itself. */
export class TriggerReconciler implements Reconciler<Trigger> {
  constructor(private readonly context: Context) {}

  async apply(trigger: Trigger): Promise<Next> {
    const { store, consumers, record, urlOf } = this.context;
    const { metadata, spec } = trigger;
    const inactiveReason = this.#inactiveReasonOf(trigger);
    const runs = inactiveReason ? undefined : spec.type;
    const hasTimes = hasDueTimes(trigger, inactiveReason);
    if (!hasTimes) await this.#dropSchedule(trigger);
    if (runs !== "queue") await consumers?.drop(metadata);

    const message = runs === "queue" ? await this.#consume(trigger) : inactiveReason;
    const active = message === undefined;
    const wasActive = trigger.status?.active;
    const next = hasTimes ? await this.#keepSchedule(trigger, { active, message }) : undefined;
    if (active !== wasActive)
      record(Triggers, trigger, {
        reason: active ? "Active" : "Inactive",
        message: message ?? say("trigger_active"),
      });
    const url = spec.type === "http" ? urlOf(metadata.namespace, `/${spec.functionRef}`) : undefined;
    await report(store, Triggers, trigger, { active, message, url });
    return next ?? RESYNC;
  }

  async cleanUp(trigger: Trigger): Promise<void> {
    await this.context.consumers?.drop(trigger.metadata);
    await this.#dropSchedule(trigger);
  }

  async #keepSchedule(trigger: Trigger, state: { active: boolean; message?: string }): Promise<Next> {
    const { store, driver, scheduler } = this.context;
    const { metadata, spec, status } = trigger;
    const earlier = await driver.earlierSchedules?.takeOver(metadata);
    const accounted = accountedUntil(trigger);
    const { againInMs, lastRun } = await scheduler.keep({
      ...{ key: metadata, function: spec.functionRef, cron: spec.schedule ?? "" },
      since: intervalStartOf(trigger),
      after: accounted && latestOf(accounted, earlier?.lastRun),
      isBusy: earlier?.isBusy,
    });
    const lastScheduleTime = latestOf(status?.lastScheduleTime, earlier?.lastRun, lastRun);
    const dueAt = Date.now() + (againInMs ?? Infinity);
    await report(store, Triggers, trigger, { ...state, lastScheduleTime });
    await earlier?.release();
    return againInMs === undefined ? undefined : { againInMs: dueAt - Date.now() };
  }

  async #dropSchedule({ metadata }: Trigger): Promise<void> {
    await this.context.driver.earlierSchedules?.remove(metadata);
    await this.context.scheduler.drop(metadata);
  }

  async #consume({ metadata: key, spec }: Trigger): Promise<string | undefined> {
    const { consumers, index } = this.context;
    const { queue = "", functionRef, maxRetries = defaults.maxRetries } = spec;
    if (!consumers) return NO_BROKER;
    return consumers.keep({
      key,
      function: functionRef,
      queue,
      maxRetries,
      prefetch: index.get({ namespace: key.namespace, name: functionRef })?.prefetch,
      headers: { "content-type": "application/json" },
    });
  }

  #inactiveReasonOf({ metadata: { namespace }, spec }: Trigger): string | undefined {
    if (!spec.enabled) return say("trigger_disabled");
    const { cache, index } = this.context;
    const key = { namespace, name: spec.functionRef };
    const [entry, fn] = [cache.find(key), index.get(key)];
    if (
      entry
        ? entry.kind === FunctionJobs || entry.object.metadata.deletionTimestamp
        : !fn || fn.expiry <= Date.now()
    )
      return say("trigger_function_missing", { name: key.name });
    if (!fn) return say("trigger_function_not_deployed", { name: key.name });
    return flawOf(spec) ?? (fn.isOff ? switchedOff(key.name) : undefined);
  }
}

/** The API has checked these, but kubectl has not. */
function flawOf(spec: Trigger["spec"]): string | undefined {
  if (spec.type === "cron") return validateSchedule(spec.schedule ?? "");
  return spec.type === "queue" && !spec.queue ? say("trigger_without_queue") : undefined;
}

/** Those of a function that is switched off still come, and are recorded as skipped. */
function hasDueTimes({ spec }: Trigger, inactiveReason: string | undefined): boolean {
  return spec.type === "cron" && (!inactiveReason || inactiveReason === switchedOff(spec.functionRef));
}

/** Up to when its status accounts for its times. That counts where the scheduler has no state, as after an upgrade. */
function accountedUntil(trigger: Trigger): string | undefined {
  const { metadata, status } = trigger;
  if (!isObserved(trigger) || !status?.active) return undefined;
  const activeSince = status.conditions?.[0]?.lastTransitionTime ?? metadata.creationTimestamp;
  return latestOf(status.lastScheduleTime, activeSince);
}

function latestOf(...times: (string | undefined)[]): string | undefined {
  return times
    .filter((time) => time !== undefined)
    .sort((a, b) => Date.parse(a) - Date.parse(b))
    .at(-1);
}
