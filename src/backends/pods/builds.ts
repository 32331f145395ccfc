import { podFailureOf } from "#backends/fission/cluster/diagnosis.ts";
import type { Release } from "#controller/driver.ts";
import { entrypointOf } from "#functions/entrypoint.ts";
import { unusedVariablesWarning } from "#languages/build-plan.ts";
import { languageNamed } from "#languages/index.ts";
import { Secrets } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { labels } from "#store/labels.ts";
import type { ObjectKey, Selection } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { KeyedLock, pause } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type BuildOrder, buildJob } from "./build-job.ts";
import { provideVariables } from "./build-variables.ts";
import type { Cluster } from "./cluster.ts";
import { endOf, inRole, type Job, Jobs, notes, ownedBy, TENANT } from "./kinds.ts";
import { PULL_SECRET, PUSH_SECRET, provideLogin } from "./logins.ts";
import { parseReference, Registry } from "./registry.ts";
import type { PodsSettings } from "./settings.ts";

export interface BuildsOptions {
  cluster: Cluster;
  jobs: Informer<Job>;
  settings: PodsSettings;
  /** A link from which a pod can fetch this one upload, for a while. */
  linkTo(key: string, seconds: number): string;
}

type Recipe = Pick<BuildOrder, "plan" | "command" | "hasVariables">;

type Work = Recipe & { key: ObjectKey; base: string; tag: string };

const POLL_MS = 200;
const QUEUE_POLL_MS = 1000;
const LOG_LINES = 200;

export function releaseMark({ uid, generation }: Release): string {
  return `${uid}/${generation}`;
}

/** Turns code into images. An image's tag and its Job's name come from all that goes into it, so none is made twice. */
export class Builds {
  readonly #registry: Registry;
  readonly #admission = new KeyedLock();

  constructor(private readonly options: BuildsOptions) {
    const { registry, isRegistryInsecure: isInsecure, pushLogin: login } = options.settings;
    this.#registry = new Registry({ host: parseReference(`${registry}/image`).host, isInsecure, login });
  }

  /** Answers with the image, by digest. */
  async imageOf(release: Release, signal: AbortSignal): Promise<string> {
    const { cluster, settings } = this.options;
    const { namespace } = release.key;
    const base = await this.#baseOf(release);
    const { archive, buildEnv } = release.program;
    const recipe = await recipeOf(release);
    // That Secret is immutable, so its name stands for its values and gives none of them away.
    const inputs = [base, archive?.hash, recipe.plan, recipe.hasVariables && buildEnv?.secretName];
    const identity = sha256Hex(JSON.stringify(inputs)).slice(0, 32);
    // Each tenant has a repository of its own, so that none runs what another's install script made.
    const tag = `${settings.registry}/${namespace}:${identity}`;
    const key = { namespace: settings.buildNamespace, name: `build-${sha256Hex(tag).slice(0, 24)}` };
    await cluster.sweep(Jobs, this.#selection(release.uid), ({ metadata }) => metadata.name === key.name);

    for (;;) {
      const image = await this.#registry.pin(tag);
      if (image) {
        await cluster.store.delete(Jobs, key);
        return image;
      }
      const job = await this.#build(release, { key, base, tag, ...recipe }, signal);
      if (job && !endOf(job)?.succeeded) throw await this.#failureOf(job);
      if (job && !(await this.#registry.pin(tag))) {
        await cluster.store.delete(Jobs, key);
        throw new Problem("unavailable", `The image ${tag} was pushed, but the registry does not show it.`);
      }
    }
  }

  cancel(owner: string): Promise<void> {
    return this.options.cluster.sweep(Jobs, this.#selection(owner));
  }

  #selection(owner: string): Selection {
    return { namespace: this.options.settings.buildNamespace, labels: ownedBy(owner) };
  }

  async #baseOf({ program }: Release): Promise<string> {
    const image =
      this.options.settings.baseImages[program.runtime.startsWith("python") ? "python" : "nodejs"];
    const base = await this.#registry.pin(image);
    if (base) return base;
    throw new Problem(
      "unavailable",
      `The base image ${image} does not exist. The installation's operator must publish it.`,
    );
  }

  async #build(release: Release, work: Work, signal: AbortSignal): Promise<Job | undefined> {
    const { store } = this.options.cluster;
    const variables = work.hasVariables ? await release.buildEnv() : undefined;
    const started = await this.#jobFor(release, work, signal);
    if (variables && !endOf(started)) await provideVariables(store, started.metadata, variables);
    const job = await this.#untilEnded(started, signal);
    if (variables) await store.delete(Secrets, work.key);
    return job;
  }

  /** The Job that is there already, unless it is the failure of an earlier try. */
  async #jobFor(release: Release, { key, ...order }: Work, signal: AbortSignal): Promise<Job> {
    const { store } = this.options.cluster;
    const found = await store.get(Jobs, key);
    const isStale =
      found &&
      endOf(found)?.succeeded === false &&
      found.metadata.annotations?.[notes.release] !== releaseMark(release);
    if (found && !isStale) return found;
    if (found) await store.delete(Jobs, key, { uid: found.metadata.uid });

    for (;;) {
      signal.throwIfAborted();
      const job = await this.#admission.run("", () => this.#startIfRoom(release, key, order));
      if (job) return job;
      await pause(QUEUE_POLL_MS, signal);
    }
  }

  /** One tenant may take half of the places, so that its many builds hold up nobody else's. */
  async #startIfRoom(
    release: Release,
    key: ObjectKey,
    order: Omit<BuildOrder, "codeUrl" | "timeoutSec">,
  ): Promise<Job | undefined> {
    const { cluster, settings, linkTo } = this.options;
    const { store } = cluster;
    const { namespace } = key;
    const running = (await store.list(Jobs, { namespace, labels: inRole("build") })).items.filter(
      (job) => !endOf(job),
    );
    const own = running.filter(({ metadata }) => metadata.labels?.[TENANT] === release.key.namespace);
    if (running.length >= settings.buildsAtOnce || own.length >= settings.buildsAtOnce / 2) return undefined;

    await provideLogin(store, { namespace, name: PUSH_SECRET }, settings.registry, settings.pushLogin);
    await provideLogin(store, { namespace, name: PULL_SECRET }, settings.registry, settings.pullLogin);
    const metadata = {
      ...key,
      labels: { ...inRole("build"), [labels.owner]: release.uid, [TENANT]: release.key.namespace },
      annotations: { [notes.release]: releaseMark(release) },
    };
    const { archive, buildTimeoutSec: timeoutSec } = release.program;
    const codeUrl = linkTo(archive?.key ?? "", timeoutSec);
    return ensure(store, Jobs, buildJob(metadata, { ...order, codeUrl, timeoutSec }, settings));
  }

  /** Answers with nothing if the Job was removed, as by another function with the same code. */
  async #untilEnded(started: Job, signal: AbortSignal): Promise<Job | undefined> {
    const { cluster, jobs } = this.options;
    let job: Job | undefined = started;
    for (let polls = 1; job && !endOf(job); polls++) {
      await pause(POLL_MS, signal);
      const seen = jobs.get(started.metadata);
      job =
        seen?.metadata.uid === started.metadata.uid ? seen : await cluster.store.get(Jobs, started.metadata);
      if (job && polls % 25 === 0) await this.#requireImages(job);
    }
    return job;
  }

  /** Otherwise the tenant would hear only that its build took too long. */
  async #requireImages({ metadata }: Job): Promise<void> {
    const pod = await this.options.cluster.podOfJob(metadata);
    const failure = pod && podFailureOf(pod);
    if (failure?.includes("cannot be pulled"))
      throw new Problem("unavailable", `The build cannot start. ${failure}`);
  }

  async #failureOf(job: Job): Promise<Problem> {
    const { cluster } = this.options;
    if (endOf(job)?.reason === "DeadlineExceeded") return new Problem("timeout", "The build took too long.");
    const pod = await cluster.podOfJob(job.metadata);
    if (!pod) return new Problem("build_failed", "The build failed, and its pod is gone.");
    const ended = pod.status?.initContainerStatuses?.[0]?.state?.terminated;
    if (ended?.exitCode === 0)
      return new Problem(
        "build_failed",
        `The image could not be pushed:\n${await cluster.logTail(pod, "push", LOG_LINES)}`,
      );
    const cause = ended?.reason === "OOMKilled" ? "ran out of memory" : "failed";
    return new Problem(
      "build_failed",
      `The build ${cause}:\n${await cluster.logTail(pod, "install", LOG_LINES)}`,
    );
  }
}

/** It also refuses, before any pod starts, what could never load. */
async function recipeOf({ program, code }: Release): Promise<Recipe> {
  const [language, bundle] = [languageNamed(program.runtime), await code()];
  const script = language?.buildScript;
  if (!script) throw new TypeError(`There is no base image for ${program.runtime}.`);
  language.adapt(bundle, "");
  const plan = script.plan(bundle, {
    entrypoint: entrypointOf(program, bundle),
    command: program.buildCommand,
  });
  const hasVariables = program.buildEnv !== undefined;
  plan.report.warnings.push(...unusedVariablesWarning(plan, hasVariables));
  return { plan, command: script.command, hasVariables: hasVariables && plan.order !== undefined };
}
