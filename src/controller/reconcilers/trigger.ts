import { FunctionJobs, type Trigger, Triggers } from "#controller/objects.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { type Context, type Next, RESYNC, type Reconciler } from "./context.ts";
import { report } from "./lifecycle.ts";

/** An HTTP trigger needs only its status: the gateway routes by the object itself. */
export class TriggerReconciler implements Reconciler<Trigger> {
  constructor(private readonly context: Context) {}

  async apply(trigger: Trigger): Promise<Next> {
    const { store, driver, consumers, record, urlOf } = this.context;
    const { metadata, spec } = trigger;
    const inactiveReason = this.#inactiveReasonOf(trigger);
    const runs = inactiveReason ? undefined : spec.type;
    if (runs !== "cron") await driver.dropSchedule(metadata);
    if (runs !== "queue") await consumers.drop(metadata);
    const message = runs === "queue" ? await consumers.keep(trigger) : inactiveReason;
    const active = message === undefined;

    const next =
      runs === "cron"
        ? await driver.keepSchedule(trigger, (lastScheduleTime) =>
            report(store, Triggers, trigger, { active, lastScheduleTime }),
          )
        : undefined;
    if (active !== trigger.status?.active)
      record(Triggers, trigger, {
        reason: active ? "Active" : "Inactive",
        message: message ?? "Calls arrive.",
      });
    const url =
      spec.type === "http" ? urlOf({ namespace: metadata.namespace, name: spec.functionRef }) : undefined;
    await report(store, Triggers, trigger, { active, message, url });
    return next ?? RESYNC;
  }

  async cleanUp({ metadata }: Trigger): Promise<void> {
    await this.context.consumers.drop(metadata);
    await this.context.driver.dropSchedule(metadata);
  }

  #inactiveReasonOf({ metadata: { namespace }, spec }: Trigger): string | undefined {
    if (!spec.enabled) return "It is disabled.";
    const name = spec.functionRef;
    const entry = this.context.cache.find({ namespace, name });
    if (!entry || entry.kind === FunctionJobs || entry.object.metadata.deletionTimestamp)
      return `There is no Function or Service named ${name}.`;
    if (entry.isOff) return `${name} is switched off: its replicas are 0.`;
    const { status } = entry.object;
    if (!(status && "image" in status)) return `${name} has not been deployed yet.`;
    // The API has checked these, but kubectl has not.
    if (spec.type === "cron") return validateSchedule(spec.schedule ?? "");
    return spec.type === "queue" && !spec.queue ? "It names no queue." : undefined;
  }
}
