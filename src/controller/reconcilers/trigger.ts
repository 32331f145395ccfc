import { defaults, FunctionJobs, isObserved, type Trigger, Triggers } from "#controller/objects.ts";
import { switchedOff } from "#invocation/dispatcher.ts";
import { NO_BROKER } from "#queue/queues.ts";
import { validateSchedule } from "#triggers/cron.ts";
import type { ScheduledCall } from "#triggers/scheduler.ts";
import { type Context, type Next, RESYNC, type Reconciler } from "./context.ts";
import { report } from "./lifecycle.ts";

/** An HTTP trigger needs only its status, since the gateway routes by the object itself. */
export class TriggerReconciler implements Reconciler<Trigger> {
  constructor(private readonly context: Context) {}

  async apply(trigger: Trigger): Promise<Next> {
    const { store, driver, consumers, record, urlOf } = this.context;
    const { metadata, spec } = trigger;
    const inactiveReason = this.#inactiveReasonOf(trigger);
    const runs = inactiveReason ? undefined : spec.type;
    if (runs !== "cron") await driver.dropSchedule(metadata);
    if (runs !== "queue") await consumers?.drop(metadata);

    const message = runs === "queue" ? await this.#consume(trigger) : inactiveReason;
    const active = message === undefined;
    const wasActive = trigger.status?.active;
    const next = runs === "cron" ? await driver.keepSchedule(this.#scheduledCall(trigger)) : undefined;
    if (active !== wasActive)
      record(Triggers, trigger, {
        reason: active ? "Active" : "Inactive",
        message: message ?? "Calls arrive.",
      });
    const url = spec.type === "http" ? urlOf(metadata.namespace, `/${spec.functionRef}`) : undefined;
    await report(store, Triggers, trigger, { active, message, url });
    return next ?? RESYNC;
  }

  async cleanUp({ metadata }: Trigger): Promise<void> {
    await this.context.consumers?.drop(metadata);
    await this.context.driver.dropSchedule(metadata);
  }

  #scheduledCall(trigger: Trigger): ScheduledCall {
    const { metadata, spec, status } = trigger;
    return {
      key: metadata,
      function: spec.functionRef,
      cron: spec.schedule ?? "",
      since:
        isObserved(trigger) && status?.active
          ? (status.lastScheduleTime ?? metadata.creationTimestamp)
          : undefined,
      record: (lastScheduleTime) =>
        report(this.context.store, Triggers, trigger, { active: true, lastScheduleTime }),
    };
  }

  async #consume({ metadata: key, spec }: Trigger): Promise<string | undefined> {
    const { consumers } = this.context;
    const { queue = "", functionRef, maxRetries = defaults.maxRetries } = spec;
    if (!consumers) return NO_BROKER;
    return consumers.keep({
      key,
      function: functionRef,
      queue,
      maxRetries,
      headers: { "content-type": "application/json" },
    });
  }

  #inactiveReasonOf({ metadata: { namespace }, spec }: Trigger): string | undefined {
    if (!spec.enabled) return "It is disabled.";
    const { cache, index } = this.context;
    const key = { namespace, name: spec.functionRef };
    const [entry, fn] = [cache.find(key), index.get(key)];
    if (
      entry
        ? entry.kind === FunctionJobs || entry.object.metadata.deletionTimestamp
        : !fn || fn.expiry <= Date.now()
    )
      return `There is no function named ${key.name}.`;
    if (!fn) return `${key.name} has not been deployed yet.`;
    if (fn.isOff) return switchedOff(key.name);
    // The API has checked these, but kubectl has not.
    if (spec.type === "cron") return validateSchedule(spec.schedule ?? "");
    return spec.type === "queue" && !spec.queue ? "It names no queue." : undefined;
  }
}
