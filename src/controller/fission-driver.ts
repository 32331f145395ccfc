import type { DeployTarget } from "#backends/fission/deploy-target.ts";
import { settingsIn } from "#backends/fission/function-object.ts";
import { type FissionFunction, Functions, type Package } from "#backends/fission/objects/kinds.ts";
import { intentOf, packagesOf, versionOf } from "#backends/fission/version.ts";
import { attemptAmong, cancelAttempt, failureOf, reopenAttempt } from "#functions/attempts.ts";
import { entrypointOf } from "#functions/entrypoint.ts";
import { nameTaken } from "#functions/rollout.ts";
import { type DeployContext, FunctionService } from "#functions/service.ts";
import { functionSpec } from "#functions/spec.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { languageNamed } from "#languages/index.ts";
import { Informer } from "#store/informer.ts";
import { OPERATOR } from "#store/labels.ts";
import { formatKey, type Labels, type ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { JobCalls } from "#triggers/job-calls.ts";
import { Scheduler } from "#triggers/scheduler.ts";
import type { Deployed, Driver, Release, Run } from "./driver.ts";
import type { Trigger } from "./objects.ts";

export interface FissionDriverOptions {
  site: DeployTarget;
  invoker: FunctionRunner;
  signal: AbortSignal;
  log: Log;
}

/** A label of the simple function, by which a later process knows whose it is. Its edition is the generation. */
const OWNER = "owner-uid";

/** Runs each release as a simple function. Schedules and jobs are calls that this process makes. */
export class FissionDriver implements Driver {
  readonly #deployer: FunctionService;
  readonly #runs: JobCalls;
  readonly #schedules: Scheduler;

  private constructor(
    private readonly options: FissionDriverOptions,
    private readonly functions: Informer<FissionFunction>,
  ) {
    this.#deployer = new FunctionService(options.site);
    this.#runs = new JobCalls(options);
    this.#schedules = new Scheduler(options);
  }

  static async start(options: FissionDriverOptions): Promise<FissionDriver> {
    const { site, signal, log } = options;
    const trim = ({
      metadata: { namespace, name, uid, resourceVersion },
    }: FissionFunction): FissionFunction =>
      ({ metadata: { namespace, name, uid, resourceVersion } }) as FissionFunction;
    return new FissionDriver(options, await Informer.start(site.store, Functions, { signal, log, trim }));
  }

  async serves(release: Release): Promise<boolean> {
    const described = await this.#deployer.describe(release.key);
    return (
      described?.status === "succeeded" &&
      isFor(release, described) &&
      described.code?.hash === release.program.archive?.hash
    );
  }

  async deploy(release: Release, signal: AbortSignal): Promise<Deployed> {
    const { key, program, scale } = release;
    if ((await this.#ownerOf(key)) === "another") throw nameTaken(key);
    const context = { key, signal, timeoutMs: program.buildTimeoutSec * 1000, detaches: true, report() {} };
    await this.#takeUpBuild(release, context);

    const code = await release.code();
    const settings = validated(functionSpec, {
      runtime: program.runtime,
      entrypoint: entrypointOf(program, code),
      handlerStyle: program.handlerStyle,
      buildCommand: program.buildCommand,
      buildEnv: await release.buildEnv(),
      env: program.env,
      secretEnv: await release.secretEnv(),
      memoryMb: program.memoryMb,
      timeoutSec: program.timeoutSec,
      minScale: scale.min,
      maxScale: Math.max(scale.max, 1),
      labels: { [OWNER]: release.uid },
      edition: String(release.generation),
      managedBy: OPERATOR,
    });
    const { pickedStyle, warnings } = await this.#deployer.deploy({
      ...context,
      mode: "either",
      convention: "event",
      settings,
      code,
    });
    return { image: languageNamed(program.runtime)?.image ?? "", style: pickedStyle, warnings };
  }

  async remove(owner: ObjectKey & { uid: string }): Promise<void> {
    this.#runs.cancel(owner);
    // A job that calls a function may have that function's name.
    if ((await this.#ownerOf(owner)) === owner.uid)
      await this.#deployer.remove({ namespace: owner.namespace, name: owner.name });
  }

  keepSchedule(
    trigger: Trigger,
    record: (time: string) => Promise<void>,
  ): ReturnType<Driver["keepSchedule"]> {
    return this.#schedules.keep(trigger, record);
  }

  async dropSchedule(trigger: ObjectKey): Promise<void> {
    this.#schedules.drop(trigger);
  }

  async startRun(run: Run): Promise<void> {
    this.#runs.start(run);
  }

  async inspectRun(run: Run): ReturnType<Driver["inspectRun"]> {
    return this.#runs.inspect(run);
  }

  onChange(listener: (key: ObjectKey) => void): void {
    this.functions.subscribe((key, { before }) => before && listener(key));
    this.#runs.onEnd(listener);
  }

  async stopped(): Promise<void> {
    await Promise.all([this.#runs.idle(), this.#schedules.idle()]);
  }

  /** A build that an earlier process began is finished rather than repeated, unless its spec is outdated. */
  async #takeUpBuild(release: Release, context: DeployContext): Promise<void> {
    const { store, lock } = this.options.site;
    const attempt = await this.#attemptAt(release.key);
    if (!attempt) return;
    if (!isFor(release, intentOf(attempt)?.settings)) return cancelAttempt(store, release.key);

    // A server may have resumed it already, and a dead process's lock takes a while to lapse.
    const isResumable = await lock.run(formatKey(release.key), () => this.#reopen(release.key));
    if (!isResumable) return;
    await this.#deployer.resume(context);
    if (await this.#attemptAt(release.key))
      throw new Problem("unavailable", "Another process is still at work on its build.");
  }

  /**
   * An attempt is marked as failed by an outage too, so its mark decides nothing: resumed, one that is at
   * fault fails again, with no second build. One that was only half stored has to start afresh.
   */
  async #reopen(key: ObjectKey): Promise<boolean> {
    const { store } = this.options.site;
    const attempt = await this.#attemptAt(key);
    if (!attempt) return false;
    if (!(await versionOf(store, key, attempt))) {
      await cancelAttempt(store, key);
      return false;
    }
    if (failureOf(attempt) !== undefined) await reopenAttempt(store, attempt.metadata);
    return true;
  }

  async #attemptAt(key: ObjectKey): Promise<Package | undefined> {
    const { store } = this.options.site;
    return attemptAmong(await packagesOf(store, key), await store.get(Functions, key));
  }

  /** The uid of the object that the function of this name stands for. */
  async #ownerOf(key: ObjectKey): Promise<string | "another" | undefined> {
    const { store, prefixing } = this.options.site;
    const fn = await store.get(Functions, key);
    const [pkg] = fn ? [] : await packagesOf(store, key);
    const settings = fn ? settingsIn(fn, prefixing) : pkg && intentOf(pkg)?.settings;
    return settings && (settings.managedBy === OPERATOR ? settings.labels[OWNER] : "another");
  }
}

function isFor({ uid, generation }: Release, settings?: { labels: Labels; edition?: string }): boolean {
  return settings?.labels[OWNER] === uid && settings.edition === String(generation);
}
