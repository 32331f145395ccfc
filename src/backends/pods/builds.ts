import type { Bundle } from "#bundle/index.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import { partOf, type Version } from "#functions/version.ts";
import { Secrets } from "#store/core-kinds.ts";
import { podFailureOf } from "#store/pods.ts";
import type { ObjectKey, Selection } from "#store/store.ts";
import { ensure, modify } from "#store/writes.ts";
import { type Lock, once, pause } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import type { Log } from "#support/log.ts";
import { coded, say } from "#support/messages/index.ts";
import { ignoring, isProblem, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type BuildFailure, failureOfPod, interruption } from "./build-failure.ts";
import { buildJob, installImageOf } from "./build-job.ts";
import { noteResult } from "./build-results.ts";
import { provideBuildSecret } from "./build-secret.ts";
import { BuildSlots } from "./build-slots.ts";
import { zipSource } from "./build-source.ts";
import type { Cluster } from "./cluster.ts";
import { imageKeyOf } from "./image-key.ts";
import { endOf, inRole, type Job, Jobs, notes, TENANT } from "./kinds.ts";
import { PUSH_SECRET, provideLogin, providePullLogin } from "./logins.ts";
import type { Recipe } from "./recipe.ts";
import type { Registry } from "./registry.ts";
import type { PodsSettings } from "./settings.ts";
import { sourceKeyOf } from "./version-config-map.ts";

export interface BuildsOptions {
  cluster: Cluster;
  registry: Registry;
  settings: PodsSettings;
  lock: Lock;
  uploads: Uploads;
  log: Log;
  /** A link from which a pod can fetch this one upload, for a while. */
  linkTo(key: string, seconds: number): string;
}

export interface Build {
  version: Version;
  recipe: Recipe;
  variables: Record<string, string>;
  /** For each try. */
  timeoutSec: number;
  readCode(): Promise<Bundle>;
  /** Fails if the build is no longer wanted. It is called at each wait. */
  requireWanted(): Promise<void>;
  /** Called with the reason while the build waits for a slot, and then with nothing. */
  showWait(reason: string | undefined): Promise<void>;
}

/** A build that is under way in this process. */
interface Running extends Build {
  /** Of its Job, which has the same name at every try. */
  key: ObjectKey;
  signal: AbortSignal;
  /** Why each earlier try was interrupted. Its Job has a copy, so that the count outlives this process. */
  interruptions: string[];
  /** The uid of the Job that was interrupted last. */
  brokenJob?: string;
  uploadSource(): Promise<void>;
}

const POLL_MS = 300;
const LOG_LINES = 200;

/** Before the second try, the third, and so on. */
const PAUSES_SEC = [1, 5, 20, 60];

/** Turns code into images. An image's tag and its Job's name come from all that goes into it, so none is made twice. */
export class Builds {
  readonly #slots: BuildSlots;

  constructor(
    private readonly options: BuildsOptions,
    private readonly pausesSec = PAUSES_SEC,
  ) {
    this.#slots = new BuildSlots(options.cluster.store, options.lock, options.settings);
  }

  countWaiting(): number {
    return this.#slots.waiting;
  }

  /** Resolves to the image, by digest. */
  async imageOf(build: Build, signal: AbortSignal): Promise<string> {
    const { uploads } = this.options;
    const { version, recipe } = build;
    const source = sourceKeyOf(version);
    const uploadSource = once(async () =>
      uploads.put(source, await zipSource(await build.readCode(), recipe.source)),
    );
    try {
      return await this.#tryUntilBuilt({
        ...build,
        key: this.#keyOf(recipe),
        signal,
        interruptions: [],
        uploadSource,
      });
    } finally {
      // After a shutdown the Job goes on. What is left here goes with the version.
      if (!signal.aborted) await uploads.delete(source).catch(ignoring("unavailable"));
    }
  }

  /** Stops the function's builds, except that of this recipe. */
  cancel(fn: ObjectKey, spared?: Recipe): Promise<void> {
    const name = spared && this.#keyOf(spared).name;
    return this.options.cluster.sweep(Jobs, this.#selection(fn), ({ metadata }) => metadata.name === name);
  }

  #keyOf({ tag }: Recipe): ObjectKey {
    return { namespace: this.options.settings.buildNamespace, name: `build-${sha256Hex(tag).slice(0, 24)}` };
  }

  #selection(fn: ObjectKey): Selection {
    return {
      namespace: this.options.settings.buildNamespace,
      labels: { ...partOf(fn), [TENANT]: fn.namespace },
    };
  }

  async #tryUntilBuilt(build: Running): Promise<string> {
    for (;;) {
      const outcome = await this.#try(build).catch((error) => {
        if (isProblem(error, "unavailable")) return interruption(error.message);
        throw error;
      });
      if (typeof outcome === "string") return outcome;
      const pauseSec = this.pausesSec[build.interruptions.length];
      if (!outcome.isInterruption || pauseSec === undefined) throw problemOf(outcome, build.interruptions);

      const cause = summaryOf(outcome);
      const tries = build.interruptions.push(cause);
      this.options.log.warn(
        { ...build.version.key, cause, tries },
        "A build was interrupted; will try again",
      );
      for (let second = 0; second < pauseSec; second++) {
        await pause(1000, build.signal);
        await build.requireWanted().catch(ignoring("unavailable"));
      }
    }
  }

  /** Resolves to the image, or to why there is none. */
  async #try(build: Running): Promise<string | BuildFailure> {
    const { cluster, registry } = this.options;
    const { key, recipe } = build;
    const found = await cluster.store.get(Jobs, key);
    let image = await registry.pin(recipe.tag);
    let job = found;
    if (!image) {
      job = await this.#untilEnded(build, await this.#jobFor(build, found));
      if (job && !endOf(job)?.succeeded) return this.#judge(build, job);
      // Another function with the same code removes the Job when it has seen it succeed.
      image = await registry.pin(recipe.tag);
    }
    if (job) {
      await noteResult(cluster.store, job, image ? "succeeded" : "interrupted");
      await this.#remove(job);
      await this.#removeReplacedCache(job, recipe).catch(ignoring("unavailable"));
    }
    return (
      image ?? interruption(job ? say("image_not_listed", { image: recipe.tag }) : say("build_pod_gone"))
    );
  }

  /** The build may have moved the cache's tag, and the sweeper finds no image that has none. */
  async #removeReplacedCache(job: Job, { base, cacheTag }: Recipe): Promise<void> {
    const { registry } = this.options;
    const used = installImageOf(job);
    if (cacheTag && used && used !== base && used !== (await registry.pin(cacheTag)))
      await registry.remove(used);
  }

  /** The Job that is there already, unless it is the failure of an earlier try. */
  async #jobFor(build: Running, found: Job | undefined): Promise<Job> {
    const { store } = this.options.cluster;
    const { namespace } = build.version.key;
    const isStale =
      found &&
      endOf(found)?.succeeded === false &&
      (found.metadata.uid === build.brokenJob ||
        found.metadata.annotations?.[notes.release] !== build.version.id);
    const job = found && !isStale ? found : await this.#start(build, found);
    if (job.spec.suspend) {
      const { value: imageKey } = await imageKeyOf(store, namespace);
      await provideBuildSecret(store, job.metadata, { imageKey, variables: build.variables });
      await modify(store, Jobs, job.metadata, ({ metadata, spec }) => {
        if (metadata.uid === job.metadata.uid) spec.suspend = false;
      }).catch(ignoring("not_found"));
    }
    await build.showWait(undefined);
    const earlier = parseJson(job.metadata.annotations?.[notes.interruptions]);
    if (Array.isArray(earlier) && earlier.length > build.interruptions.length) build.interruptions = earlier;
    return job;
  }

  /** The earlier Job stays until there is a slot, since it holds the count of tries. */
  async #start(build: Running, earlier: Job | undefined): Promise<Job> {
    const { settings, linkTo, cluster, registry } = this.options;
    const { store } = cluster;
    const { key, version, recipe, timeoutSec } = build;
    const tenant = version.key.namespace;
    await build.uploadSource();
    await provideLogin(store, { ...key, name: PUSH_SECRET }, settings.registry, settings.pushLogin);
    await providePullLogin(store, key.namespace, settings);
    const cacheImage = recipe.cacheTag && (await registry.pin(recipe.cacheTag));
    const metadata = {
      ...key,
      labels: { ...inRole("build"), ...this.#selection(version.key).labels },
      annotations: {
        [notes.release]: version.id,
        [notes.interruptions]: JSON.stringify(build.interruptions),
      },
      ownerReferences: await cluster.ownedByTenant(tenant),
    };
    const start = async (): Promise<Job> => {
      if (earlier) await this.#remove(earlier);
      const codeUrl = linkTo(sourceKeyOf(version), timeoutSec);
      return ensure(
        store,
        Jobs,
        buildJob(metadata, { ...recipe, cacheImage, codeUrl, timeoutSec }, settings),
      );
    };
    const onWait = async (reason: string): Promise<void> => {
      await build.showWait(reason);
      await build.requireWanted();
    };
    return this.#slots.startInTurn({ tenant, start, onWait }, build.signal);
  }

  /** Resolves to nothing if the Job was removed. */
  async #untilEnded(build: Running, started: Job): Promise<Job | undefined> {
    const { store } = this.options.cluster;
    let job = started;
    for (let polls = 1; !endOf(job); polls++) {
      await pause(POLL_MS, build.signal);
      // The Job goes on while the API server is away.
      const found = await store
        .get(Jobs, job.metadata)
        .catch((error) => ignoring("unavailable")(error) ?? job);
      if (!found || found.metadata.uid !== started.metadata.uid) return undefined;
      job = found;
      if (polls % 4 === 0) await build.requireWanted().catch(ignoring("unavailable"));
      if (polls % 16 === 0) await this.#requireImages(job);
    }
    return job;
  }

  /** Otherwise the tenant would hear only that its build took too long. */
  async #requireImages(job: Job): Promise<void> {
    const { cluster } = this.options;
    const pod = await cluster.podOfJob(job.metadata).catch(ignoring("unavailable"));
    const failure = pod && podFailureOf(pod);
    if (!failure?.includes("cannot be pulled")) return;
    await noteResult(cluster.store, job, "interrupted");
    await this.#remove(job);
    throw new Problem("unavailable", coded("build_cannot_start", { cause: failure }));
  }

  /** The Job stays, so that a process that takes the build up comes to the same verdict. */
  async #judge(build: Running, job: Job): Promise<BuildFailure> {
    const { cluster, settings } = this.options;
    await cluster.store.delete(Secrets, job.metadata);
    if (endOf(job)?.reason === "DeadlineExceeded") {
      await noteResult(cluster.store, job, "failed");
      throw new Problem("timeout", coded("build_too_long"));
    }
    const pod = await cluster.podOfJob(job.metadata);
    const logOf = async (container: string): Promise<string> =>
      pod ? cluster.logTail(pod, container, LOG_LINES) : "";
    const failure = await failureOfPod(pod, logOf, { ...settings, ...build.recipe });
    const isRepeated = failure.isInterruption && build.interruptions.length < this.pausesSec.length;
    await noteResult(cluster.store, job, isRepeated ? "interrupted" : "failed");
    build.brokenJob = job.metadata.uid;
    return failure;
  }

  async #remove({ metadata }: Job): Promise<void> {
    const { store } = this.options.cluster;
    const isRemoved = await store.delete(Jobs, metadata, { uid: metadata.uid }).catch(ignoring("conflict"));
    if (isRemoved) await store.delete(Secrets, metadata);
  }
}

/** A cause that ends in a colon is explained by the end of its log. */
function summaryOf({ cause, log = "" }: BuildFailure): string {
  return cause.endsWith(":") ? `${cause} ${log.trim().split("\n").at(-1)?.slice(0, 300)}` : cause;
}

function problemOf({ cause, log, isInterruption }: BuildFailure, interruptions: string[]): Problem {
  const earlier = interruptions.map((cause, index) =>
    say("build_try_interrupted", { number: index + 1, cause }),
  );
  const last = log === undefined ? [cause] : [cause, log.trimEnd()];
  const givenUp = isInterruption ? [say("build_given_up", { tries: interruptions.length + 1 })] : [];
  return new Problem("build_failed", [...last, ...earlier, ...givenUp].join("\n"));
}
