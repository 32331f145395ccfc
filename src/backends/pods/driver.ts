import type { RouteSource } from "#functions/route.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { Deployments } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey } from "#store/store.ts";
import { CallDriver } from "#triggers/call-driver.ts";
import type { Run, TriggerDriver } from "#triggers/driver.ts";
import { type ScheduledCall, Scheduler } from "#triggers/scheduler.ts";
import { cronJobSchedule } from "./cron-jobs.ts";
import { keepIngresses } from "./ingresses.ts";
import { type CronJob, CronJobs, inRole, type Job, Jobs, ownedBy } from "./kinds.ts";
import { providePullLogin } from "./logins.ts";
import { Runs, type RunsOptions } from "./runs.ts";
import type { PodsSettings } from "./settings.ts";
import { putIdleToSleep } from "./sleep.ts";
import { PodsSources } from "./sources.ts";

export interface PodsDriverOptions extends Omit<RunsOptions, "jobs"> {
  settings: PodsSettings;
  /** Those of the sless.io objects. */
  routes: RouteSource;
  invoker: FunctionRunner;
  /** Calls back when a tenant may have been suspended or resumed. */
  onTenantChange(listener: () => void): void;
}

interface Informers {
  sources: PodsSources;
  cronJobs: Informer<CronJob>;
  jobs: Informer<Job>;
}

/** A time that the CronJob controller has missed by more than this is skipped. */
const GRACE_SEC = 60;

/** What only the leader does for functions that run as pods: CronJobs and Jobs, their own schedules, sleep and Ingresses. */
export class PodsDriver implements TriggerDriver {
  /** For a schedule that a CronJob cannot keep, and for a function that Fission runs. */
  readonly #calls: CallDriver;
  readonly #runs: Runs;
  readonly #background: { idle(): Promise<void> }[];

  private constructor(
    private readonly options: PodsDriverOptions,
    private readonly informers: Informers,
  ) {
    const { settings, signal, log } = options;
    const { store } = options.cluster;
    const { sources, jobs } = informers;
    const { deployments } = sources;
    this.#calls = new CallDriver(options);
    this.#runs = new Runs({ ...options, jobs });

    const scheduler = new Scheduler(options);
    const schedules = scheduler.follow((key) => sources.scheduleOf(key));
    sources.onChange((key) => schedules.enqueue(key));
    // The login changes only with a restart, after which it must reach the namespaces that deploy nothing.
    const logins = new ReconcileLoop(
      ({ namespace }) => providePullLogin(store, namespace, settings).then(() => undefined),
      { name: "logins", concurrency: 4, signal, log },
    );
    for (const { metadata } of deployments.all()) logins.enqueue({ namespace: metadata.namespace, name: "" });
    this.#background = [
      scheduler,
      logins,
      this.#runs.harvest,
      putIdleToSleep({ store, deployments, idleMs: settings.idleMs, signal, log }),
    ];
  }

  static async start(options: PodsDriverOptions): Promise<PodsDriver> {
    const { cluster, invoker, signal, log } = options;
    const { ingress } = options.settings;
    const [deployments, cronJobs, jobs] = await Promise.all([
      Informer.start(cluster.store, Deployments, { labels: inRole("serve"), signal, log }),
      Informer.start(cluster.store, CronJobs, { labels: inRole("run"), signal, log }),
      Informer.start(cluster.store, Jobs, { labels: inRole("run"), signal, log }),
    ]);
    const sources = new PodsSources(deployments, invoker);
    const driver = new PodsDriver(options, { sources, cronJobs, jobs });
    if (ingress)
      driver.#background.push(
        await keepIngresses({ ...options, ingress, routes: [options.routes, sources] }),
      );
    return driver;
  }

  async keepSchedule(call: ScheduledCall): ReturnType<TriggerDriver["keepSchedule"]> {
    const { cluster, isSuspended } = this.options;
    const { namespace, name, uid = "" } = call.key;
    const key = { namespace, name };
    const times = cronJobSchedule(call.cron);
    const jobTemplate =
      times &&
      (await this.#runs.jobFor({ ...key, uid }, { trigger: "timer", function: call.function }, "{}"));
    if (!jobTemplate) {
      await cluster.store.delete(CronJobs, key);
      return this.#calls.keepSchedule(call);
    }

    await this.#calls.dropSchedule(key);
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
    if (status?.lastScheduleTime) await call.record?.(status.lastScheduleTime);
    return undefined;
  }

  /** A CronJob's Jobs go with it. */
  async dropSchedule({ namespace, name }: ObjectKey): Promise<void> {
    await this.#calls.dropSchedule({ namespace, name });
    await this.options.cluster.store.delete(CronJobs, { namespace, name });
  }

  async startRun(run: Run): Promise<void> {
    if (!(await this.#runs.start(run))) await this.#calls.startRun(run);
  }

  async inspectRun(run: Run): ReturnType<TriggerDriver["inspectRun"]> {
    const state = await this.#calls.inspectRun(run);
    return state === "lost" ? this.#runs.inspect(run) : state;
  }

  async removeRuns(owner: Run["owner"]): Promise<void> {
    await Promise.all([this.#calls.removeRuns(owner), this.#runs.remove(owner)]);
  }

  onChange(listener: (key: ObjectKey) => void): void {
    const { cronJobs } = this.informers;
    const { onTenantChange, isSuspended } = this.options;
    cronJobs.subscribe((key, { before }) => before && listener(key));
    onTenantChange(() => {
      for (const { metadata, spec } of cronJobs.all())
        if (Boolean(spec.suspend) !== isSuspended(metadata.namespace)) listener(metadata);
    });
    this.#calls.onChange(listener);
    this.#runs.onEnd(listener);
  }

  async stopped(): Promise<void> {
    await Promise.all([this.#calls.stopped(), ...this.#background.map((work) => work.idle())]);
  }
}
