// Release 0.1.20 ran most cron Triggers as CronJobs. Each is handed over to the scheduler, and then removed.

import type { Informer } from "#store/informer.ts";
import { hasLabels, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { pause } from "#support/async.ts";
import type { EarlierSchedule } from "#triggers/driver.ts";
import { type CronJob, CronJobs, endOf, type Job, ownedBy } from "./kinds.ts";

/** What Kubernetes is given to see that a CronJob is suspended, and to report a Job that it has just made. */
const HANDOVER_MS = 3000;

export class EarlierCronJobs {
  constructor(
    private readonly store: ObjectStore,
    private readonly cronJobs: Informer<CronJob>,
    private readonly jobs: Informer<Job>,
  ) {}

  /** A time that comes during the handover is within the scheduler's grace, and so is made up for. */
  async takeOver(trigger: ObjectKey & { uid?: string }): Promise<EarlierSchedule | undefined> {
    const { store } = this;
    const known = this.cronJobs.get(trigger) && (await store.get(CronJobs, trigger));
    if (!known) return undefined;
    if (!known.spec.suspend) {
      await modify(store, CronJobs, trigger, ({ spec }) => Object.assign(spec, { suspend: true }));
      await pause(HANDOVER_MS);
    }
    const jobs = this.jobs
      .inNamespace(trigger.namespace)
      .filter(({ metadata }) => hasLabels(metadata.labels, ownedBy(trigger.uid ?? "")));
    return {
      lastRun: (await store.get(CronJobs, trigger))?.status?.lastScheduleTime,
      isBusy: jobs.some((job) => !endOf(job)),
      // Its Jobs would go with it. Each is removed once it is in the history.
      release: async () => (jobs.length === 0 ? this.remove(trigger) : undefined),
    };
  }

  async remove(trigger: ObjectKey): Promise<void> {
    if (this.cronJobs.get(trigger)) await this.store.delete(CronJobs, trigger);
  }

  /** Reports the Triggers whose CronJobs may have lost their last Job. */
  onChange(listener: (trigger: ObjectKey) => void): void {
    this.jobs.subscribe(({ namespace }, { after }) => {
      if (!after) for (const { metadata } of this.cronJobs.inNamespace(namespace)) listener(metadata);
    });
  }
}
