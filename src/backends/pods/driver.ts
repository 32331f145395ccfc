import type { RouteSource } from "#functions/route.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { type Deployment, Deployments } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ObjectKey } from "#store/store.ts";
import { CallDriver } from "#triggers/call-driver.ts";
import type { Run, TriggerDriver } from "#triggers/driver.ts";
import { EarlierCronJobs } from "./cron-jobs.ts";
import { keepIngresses } from "./ingresses.ts";
import { type CronJob, CronJobs, inRole, type Job, Jobs } from "./kinds.ts";
import { leaveLostNodes } from "./lost-nodes.ts";
import { Runs, type RunsOptions } from "./runs.ts";
import { scaleDown } from "./scaling.ts";
import { PodsSources } from "./sources.ts";
import { Upkeep, type UpkeepOptions } from "./upkeep.ts";

export interface PodsDriverOptions extends Omit<RunsOptions, "jobs">, UpkeepOptions {
  /** Those of the sless.io objects. */
  routes: RouteSource;
  invoker: FunctionRunner;
}

interface Informers {
  deployments: Informer<Deployment>;
  cronJobs: Informer<CronJob>;
  jobs: Informer<Job>;
}

/** What only the leader does for functions that run as pods: Jobs, sleep, Ingresses and upkeep. */
export class PodsDriver implements TriggerDriver {
  readonly earlierSchedules: EarlierCronJobs;
  /** For a function that Fission runs. */
  readonly #calls: CallDriver;
  readonly #runs: Runs;
  readonly #background: { idle(): Promise<void> }[];

  private constructor(options: PodsDriverOptions, { deployments, cronJobs, jobs }: Informers) {
    const { settings, signal, log } = options;
    const { store } = options.cluster;
    this.earlierSchedules = new EarlierCronJobs(store, cronJobs, jobs);
    this.#calls = new CallDriver(options);
    this.#runs = new Runs({ ...options, jobs });

    this.#background = [
      this.#runs.harvest,
      scaleDown({ store, deployments, idleMs: settings.idleMs, signal, log }),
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
    const driver = new PodsDriver(options, { deployments, cronJobs, jobs });
    driver.#background.push(
      await leaveLostNodes({ ...options, deployments }),
      await Upkeep.start(options, deployments),
    );
    if (ingress)
      driver.#background.push(
        await keepIngresses({ ...options, ingress, routes: [options.routes, sources] }),
      );
    return driver;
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
    this.earlierSchedules.onChange(listener);
    this.#calls.onChange(listener);
    this.#runs.onEnd(listener);
  }

  async stopped(): Promise<void> {
    await Promise.all([this.#calls.stopped(), ...this.#background.map((work) => work.idle())]);
  }
}
