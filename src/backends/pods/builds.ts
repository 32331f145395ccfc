import type { NewVersion } from "#functions/backend.ts";
import { waitReason } from "#functions/build-wait.ts";
import { partOf, type Version } from "#functions/version.ts";
import { buildCommandOf, unusedVariablesWarning } from "#languages/build-plan.ts";
import type { Language } from "#languages/index.ts";
import { Secrets } from "#store/core-kinds.ts";
import { podFailureOf } from "#store/pods.ts";
import type { ObjectKey, Selection } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { type Lock, pause } from "#support/async.ts";
import { nextInTurn, TenantQueues } from "#support/fair-slots.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type BuildOrder, buildJob } from "./build-job.ts";
import { planOf } from "./build-plan.ts";
import { noteResult } from "./build-results.ts";
import { provideVariables } from "./build-variables.ts";
import type { Cluster } from "./cluster.ts";
import { endOf, inRole, type Job, Jobs, notes, TENANT } from "./kinds.ts";
import { PUSH_SECRET, provideLogin, providePullLogin } from "./logins.ts";
import { parseReference, Registry } from "./registry.ts";
import type { PodsSettings } from "./settings.ts";
import { codeKeyOf } from "./version-config-map.ts";

export interface BuildsOptions {
  cluster: Cluster;
  settings: PodsSettings;
  lock: Lock;
  /** A link from which a pod can fetch this one upload, for a while. */
  linkTo(key: string, seconds: number): string;
}

/** All that goes into an image. It is kept with the version, so that any process can build it. */
export interface Recipe extends Pick<BuildOrder, "plan" | "command" | "hasVariables" | "base" | "tag"> {
  codeKey: string;
}

export interface Build {
  version: Version;
  recipe: Recipe;
  variables: Record<string, string>;
  timeoutSec: number;
  /** Fails if the build is no longer wanted. It is called at each wait. */
  requireWanted(): Promise<void>;
  /** Called with the reason while the build waits for a slot, and then with nothing. */
  showWait(reason: string | undefined): Promise<void>;
}

const POLL_MS = 300;
const QUEUE_POLL_MS = 1000;
const LOG_LINES = 200;

/** Turns code into images. An image's tag and its Job's name come from all that goes into it, so none is made twice. */
export class Builds {
  readonly #registry: Registry;
  readonly #waiting = new TenantQueues<Build>();

  constructor(private readonly options: BuildsOptions) {
    const { registry, isRegistryInsecure: isInsecure, pushLogin: login } = options.settings;
    this.#registry = new Registry({ host: parseReference(`${registry}/image`).host, isInsecure, login });
  }

  async recipeOf({ key, language, code, entrypoint, settings, buildSecrets }: NewVersion): Promise<Recipe> {
    if (settings.environment)
      throw new Problem("invalid", aboutField("environment", say("environment_needs_fission")));
    const { plan, command } = await planOf(settings, code, {
      entrypoint,
      command: buildCommandOf(settings),
    });
    plan.report.warnings.push(...unusedVariablesWarning(plan, buildSecrets !== undefined));
    const hasVariables = buildSecrets !== undefined && plan.order !== undefined;
    const base = await this.#baseOf(language);
    // The revision stands for the variables' values, and gives none of them away.
    const identity = sha256Hex(
      JSON.stringify([base, code.hash, plan, hasVariables && buildSecrets.revision]),
    ).slice(0, 32);
    // Each tenant has a repository of its own, so that none runs what another's install script made.
    const tag = `${this.options.settings.registry}/${key.namespace}:${identity}`;
    return { plan, command, hasVariables, base, tag, codeKey: codeKeyOf(key, code.hash) };
  }

  /** The image by digest, if it has been built before. */
  findImage({ tag }: Recipe): Promise<string | undefined> {
    return this.#registry.pin(tag);
  }

  /** Resolves to the image, by digest. */
  async imageOf(build: Build, signal: AbortSignal): Promise<string> {
    const { cluster, settings } = this.options;
    const { tag } = build.recipe;
    const key = { namespace: settings.buildNamespace, name: `build-${sha256Hex(tag).slice(0, 24)}` };
    await cluster.sweep(
      Jobs,
      this.#selection(build.version.key),
      ({ metadata }) => metadata.name === key.name,
    );

    for (;;) {
      const image = await this.#registry.pin(tag);
      if (image) {
        await cluster.store.delete(Jobs, key);
        return image;
      }
      const job = await this.#build(build, key, signal);
      if (job && !endOf(job)?.succeeded) throw await this.#failureOf(job);
      if (job && !(await this.#registry.pin(tag))) {
        await cluster.store.delete(Jobs, key);
        throw new Problem("unavailable", coded("image_not_listed", { image: tag }));
      }
    }
  }

  countWaiting(): number {
    return this.#waiting.size;
  }

  cancel(fn: ObjectKey): Promise<void> {
    return this.options.cluster.sweep(Jobs, this.#selection(fn));
  }

  #selection(fn: ObjectKey): Selection {
    return {
      namespace: this.options.settings.buildNamespace,
      labels: { ...partOf(fn), [TENANT]: fn.namespace },
    };
  }

  async #baseOf({ name }: Language): Promise<string> {
    const image = this.options.settings.baseImages[name === "python" ? "python" : "nodejs"];
    const base = await this.#registry.pin(image);
    if (base) return base;
    throw new Problem("unavailable", coded("no_base_image", { image }));
  }

  async #build(build: Build, key: ObjectKey, signal: AbortSignal): Promise<Job | undefined> {
    const { store } = this.options.cluster;
    const { hasVariables } = build.recipe;
    const started = await this.#jobFor(build, key, signal);
    await build.showWait(undefined);
    if (hasVariables && !endOf(started)) await provideVariables(store, started.metadata, build.variables);
    const job = await this.#untilEnded(build, started, signal);
    if (job) await noteResult(store, job, endOf(job)?.succeeded ? "succeeded" : "failed");
    if (hasVariables) await store.delete(Secrets, key);
    return job;
  }

  /** The Job that is there already, unless it is the failure of an earlier try. */
  async #jobFor(build: Build, key: ObjectKey, signal: AbortSignal): Promise<Job> {
    const { store } = this.options.cluster;
    const found = await store.get(Jobs, key);
    const isStale =
      found &&
      endOf(found)?.succeeded === false &&
      found.metadata.annotations?.[notes.release] !== build.version.id;
    if (found && !isStale) return found;
    if (found) await store.delete(Jobs, key, { uid: found.metadata.uid });
    return this.#startInTurn(build, key, signal);
  }

  async #startInTurn(build: Build, key: ObjectKey, signal: AbortSignal): Promise<Job> {
    const { lock, settings } = this.options;
    const tenant = build.version.key.namespace;
    let job: Job | undefined;
    this.#waiting.add(tenant, build);
    try {
      for (;;) {
        signal.throwIfAborted();
        // The lock is a Lease, so it is taken only when there seems to be a slot.
        if (await this.#hasSlot(build))
          job = await lock.run(key.namespace, () => this.#startIfRoom(build, key));
        if (job) return job;
        await build.showWait(waitReason(settings.buildsAtOnce));
        await pause(QUEUE_POLL_MS, signal);
        await build.requireWanted();
      }
    } finally {
      this.#waiting.remove(tenant, build, { isServed: job !== undefined });
    }
  }

  /** The shares hold across all replicas, since they are counted in Jobs. The order holds within this process. */
  async #hasSlot(build: Build): Promise<boolean> {
    const tenant = build.version.key.namespace;
    if (this.#waiting.firstOf(tenant) !== build) return false;
    const { buildNamespace: namespace, buildsAtOnce } = this.options.settings;
    const { items } = await this.options.cluster.store.list(Jobs, { namespace, labels: inRole("build") });
    const holders = items.filter((job) => !endOf(job)).map(({ metadata }) => metadata.labels?.[TENANT]);
    return nextInTurn(this.#waiting.tenants, holders, buildsAtOnce) === tenant;
  }

  async #startIfRoom(build: Build, key: ObjectKey): Promise<Job | undefined> {
    if (!(await this.#hasSlot(build))) return undefined;
    const { settings, linkTo } = this.options;
    const { store } = this.options.cluster;
    const { version, recipe, timeoutSec } = build;
    const { namespace } = key;

    await provideLogin(store, { namespace, name: PUSH_SECRET }, settings.registry, settings.pushLogin);
    await providePullLogin(store, namespace, settings);
    const metadata = {
      ...key,
      labels: { ...inRole("build"), ...this.#selection(version.key).labels },
      annotations: { [notes.release]: version.id },
    };
    const codeUrl = linkTo(recipe.codeKey, timeoutSec);
    return ensure(store, Jobs, buildJob(metadata, { ...recipe, codeUrl, timeoutSec }, settings));
  }

  /** Resolves to nothing if the Job was removed, which another function with the same code may do. */
  async #untilEnded(build: Build, started: Job, signal: AbortSignal): Promise<Job | undefined> {
    let job: Job | undefined = started;
    for (let polls = 1; job && !endOf(job); polls++) {
      await pause(POLL_MS, signal);
      job = await this.options.cluster.store.get(Jobs, started.metadata);
      if (polls % 4 === 0) await build.requireWanted();
      if (job && polls % 16 === 0) await this.#requireImages(job);
    }
    return job;
  }

  /** Otherwise the tenant would hear only that its build took too long. */
  async #requireImages({ metadata }: Job): Promise<void> {
    const pod = await this.options.cluster.podOfJob(metadata);
    const failure = pod && podFailureOf(pod);
    if (failure?.includes("cannot be pulled"))
      throw new Problem("unavailable", coded("build_cannot_start", { cause: failure }));
  }

  async #failureOf(job: Job): Promise<Problem> {
    const { cluster, settings } = this.options;
    if (endOf(job)?.reason === "DeadlineExceeded") return new Problem("timeout", coded("build_too_long"));
    const pod = await cluster.podOfJob(job.metadata);
    if (!pod) return new Problem("build_failed", coded("build_pod_gone"));
    if (pod.status?.reason === "Evicted") return evictionOf(pod.status.message ?? "", settings);
    const ended = pod.status?.initContainerStatuses?.[0]?.state?.terminated;
    if (ended?.exitCode === 0)
      return new Problem(
        "build_failed",
        `${say("image_not_pushed")}\n${await cluster.logTail(pod, "push", LOG_LINES)}`,
      );
    const summary = say(ended?.reason === "OOMKilled" ? "build_out_of_memory" : "build_failed");
    return new Problem("build_failed", `${summary}\n${await cluster.logTail(pod, "install", LOG_LINES)}`);
  }
}

/** A node also evicts pods when it is short of room itself, which is no fault of the build. */
function evictionOf(message: string, { buildDiskMb }: PodsSettings): Problem {
  return /exceed(s|ed) (the|its) .*limit/.test(message)
    ? new Problem("build_failed", coded("build_pod_disk_exceeded", { size: buildDiskMb, cause: message }))
    : new Problem("build_failed", coded("build_pod_evicted", { cause: message }));
}
