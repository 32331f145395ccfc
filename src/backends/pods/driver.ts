import type { Deployed, Driver, Release, Run } from "#controller/driver.ts";
import { defaults, type Trigger } from "#controller/objects.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { Informer } from "#store/informer.ts";
import type { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey } from "#store/store.ts";
import { Scheduler } from "#triggers/scheduler.ts";
import { Builds, type BuildsOptions } from "./builds.ts";
import { cronJobSchedule } from "./cron-jobs.ts";
import { keepIngresses } from "./ingresses.ts";
import {
  type CronJob,
  CronJobs,
  type Deployment,
  Deployments,
  FUNCTION,
  inRole,
  type Job,
  Jobs,
  ownedBy,
} from "./kinds.ts";
import { Rollouts } from "./rollouts.ts";
import { Runs, type RunsOptions } from "./runs.ts";
import { putIdleToSleep } from "./sleep.ts";

export interface PodsDriverOptions extends Omit<BuildsOptions & RunsOptions, "jobs"> {
  cache: ResourceCache;
  invoker: FunctionRunner;
  /** Calls back when a tenant may have been suspended or resumed. */
  onTenantChange(listener: () => void): void;
}

interface Informers {
  deployments: Informer<Deployment>;
  cronJobs: Informer<CronJob>;
  runs: Informer<Job>;
  builds: Informer<Job>;
}

/** A time that the CronJob controller has missed by more than this is skipped. */
const GRACE_SEC = 60;

/** Runs releases as images and plain Kubernetes workloads. */
export class PodsDriver implements Driver {
  readonly #builds: Builds;
  readonly #rollouts: Rollouts;
  readonly #runs: Runs;
  readonly #fineSchedules: Scheduler;
  readonly #loops: ReconcileLoop[];

  private constructor(
    private readonly options: PodsDriverOptions,
    private readonly informers: Informers,
  ) {
    const { cluster, settings } = options;
    this.#builds = new Builds({ ...options, jobs: informers.builds });
    this.#rollouts = new Rollouts(cluster, settings);
    this.#runs = new Runs({ ...options, jobs: informers.runs });
    this.#fineSchedules = new Scheduler(options);
    const sleep = putIdleToSleep({
      ...options,
      store: cluster.store,
      deployments: informers.deployments,
      idleMs: settings.idleMs,
    });
    this.#loops = [sleep, this.#runs.harvest];
  }

  static async start(options: PodsDriverOptions): Promise<PodsDriver> {
    const { cluster, settings, signal, log } = options;
    const [deployments, cronJobs, runs, builds] = await Promise.all([
      Informer.start(cluster.store, Deployments, { labels: inRole("serve"), signal, log }),
      Informer.start(cluster.store, CronJobs, { labels: inRole("run"), signal, log }),
      Informer.start(cluster.store, Jobs, { labels: inRole("run"), signal, log }),
      Informer.start(cluster.store, Jobs, {
        namespace: settings.buildNamespace,
        labels: inRole("build"),
        signal,
        log,
      }),
    ]);
    const driver = new PodsDriver(options, { deployments, cronJobs, runs, builds });
    if (settings.ingress) driver.#loops.push(await keepIngresses({ ...options, ingress: settings.ingress }));
    return driver;
  }

  serves(release: Release): Promise<boolean> {
    return this.#rollouts.serves(release);
  }

  async deploy(release: Release, signal: AbortSignal): Promise<Deployed> {
    const image = await this.#builds.imageOf(release, signal);
    return { image, ...(await this.#rollouts.rollOut(release, image, signal)) };
  }

  async remove(owner: ObjectKey & { uid: string }): Promise<void> {
    await Promise.all([this.#builds.cancel(owner.uid), this.#runs.remove(owner)]);
    await this.#rollouts.remove(owner);
  }

  async keepSchedule(
    trigger: Trigger,
    record: (time: string) => Promise<void>,
  ): ReturnType<Driver["keepSchedule"]> {
    const { cluster, cache, isSuspended } = this.options;
    const { namespace, name, uid = "" } = trigger.metadata;
    const key = { namespace, name };
    const times = cronJobSchedule(trigger.spec.schedule ?? "");
    if (!times) {
      await this.#dropCronJob(key);
      return this.#fineSchedules.keep(trigger, record);
    }
    this.#fineSchedules.drop(key);

    const fn = trigger.spec.functionRef;
    const timeoutSec = cache.find({ namespace, name: fn })?.program.timeoutSec ?? defaults.timeoutSec;
    const jobTemplate = await this.#runs.jobFor(
      { ...key, uid },
      { trigger: "timer", function: fn, timeoutSec },
      "{}",
    );
    if (!jobTemplate) return { againInMs: 5000 };
    const { status } = await cluster.put(CronJobs, {
      metadata: { ...key, labels: { ...ownedBy(uid), ...inRole("run") } },
      spec: {
        ...times,
        suspend: isSuspended(namespace),
        concurrencyPolicy: "Forbid",
        startingDeadlineSeconds: GRACE_SEC,
        // Each is removed once it is in the history. These limits matter only while the operator is away.
        successfulJobsHistoryLimit: 10,
        failedJobsHistoryLimit: 10,
        jobTemplate,
      },
    });
    if (status?.lastScheduleTime) await record(status.lastScheduleTime);
    return undefined;
  }

  async dropSchedule({ namespace, name }: ObjectKey): Promise<void> {
    this.#fineSchedules.drop({ namespace, name });
    await this.#dropCronJob({ namespace, name });
  }

  startRun(run: Run): Promise<void> {
    return this.#runs.start(run);
  }

  inspectRun(run: Run): ReturnType<Driver["inspectRun"]> {
    return this.#runs.inspect(run);
  }

  onChange(listener: (key: ObjectKey) => void): void {
    const { deployments, cronJobs } = this.informers;
    const { onTenantChange, isSuspended } = this.options;
    deployments.subscribe(
      ({ namespace }, { before, after }) =>
        after || listener({ namespace, name: before?.metadata.labels?.[FUNCTION] ?? "" }),
    );
    cronJobs.subscribe((key, { before }) => before && listener(key));
    onTenantChange(() => {
      for (const { metadata, spec } of cronJobs.all())
        if (Boolean(spec.suspend) !== isSuspended(metadata.namespace)) listener(metadata);
    });
    this.#runs.onEnd(listener);
  }

  async stopped(): Promise<void> {
    await Promise.all([this.#fineSchedules, ...this.#loops].map((work) => work.idle()));
  }

  /** Its Jobs go with it. */
  async #dropCronJob(key: ObjectKey): Promise<void> {
    await this.options.cluster.store.delete(CronJobs, key);
  }
}
