import { awaitBuild, isReady } from "#fission/builds.ts";
import { annotations, expiryOf, labels } from "#fission/marks.ts";
import { type FissionFunction, Functions } from "#fission/objects/kinds.ts";
import { formatKey, type ObjectKey } from "#objects/store.ts";
import { modify, retryOnConflict } from "#objects/writes.ts";
import { withDeadline } from "#support/async.ts";
import { DNS_LABEL_RULE, isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { type Current, describeCurrent, readCurrent } from "./current.ts";
import { candidateFor, liveFunctionFor, packageNameOf } from "./function-object.ts";
import { awaitVersion } from "./probe.ts";
import {
  type DeployRequest,
  type FunctionDescription,
  LONGEST_FUNCTION_NAME,
  type SimpleFunctions,
} from "./simple-functions.ts";
import type { Prober, Site } from "./site.ts";
import { draftOf, matchingVersion, stageVersion } from "./staging.ts";
import { removeFunction, tidyVersions } from "./tidy.ts";
import { checkTriggers, writeTriggers } from "./triggers.ts";
import { intentOf, isDeploying, packagesOf, type Version } from "./version.ts";

/**
 * The one deploy routine. A version is stored, built, loaded by a candidate Function, and switched to in
 * one write; then the live Function is asked until it reports that version.
 */
export class Deployer implements SimpleFunctions {
  #warnedOfNoProber = false;

  constructor(private readonly site: Site) {}

  async describe(key: ObjectKey): Promise<FunctionDescription | undefined> {
    const fn = await this.site.store.get(Functions, key);
    if (!fn || !isSimple(fn) || hasExpired(fn)) return undefined;
    return describeCurrent(this.site, await readCurrent(this.site, fn));
  }

  async deploy(asked: DeployRequest): Promise<FunctionDescription> {
    const request = { ...asked, signal: withDeadline(asked.signal, asked.timeoutMs) };
    const { key } = request;
    if (!isDnsLabel(key.name, LONGEST_FUNCTION_NAME)) {
      throw new Problem("invalid", `name: must be at most ${LONGEST_FUNCTION_NAME} ${DNS_LABEL_RULE}.`);
    }
    return this.site.lock.run(formatKey(key), async () => {
      request.signal.throwIfAborted();
      const fn = await this.#recover(key);
      checkMode(request, fn);
      const live = await this.#deploy(request, fn && (await readCurrent(this.site, fn)));
      return describeCurrent(this.site, await readCurrent(this.site, live));
    });
  }

  remove(key: ObjectKey): Promise<void> {
    return this.site.lock.run(formatKey(key), async () => {
      const fn = await this.site.store.get(Functions, key);
      await removeFunction(this.site, key, fn && isSimple(fn) ? fn : undefined);
    });
  }

  /** Finishes or undoes a deploy that lost its process, and removes the function if its time is up. */
  async recover(key: ObjectKey): Promise<void> {
    await this.site.lock.run(formatKey(key), () => this.#recover(key));
  }

  async #recover(key: ObjectKey): Promise<FissionFunction | undefined> {
    const { site } = this;
    const [fn, packages] = await Promise.all([site.store.get(Functions, key), packagesOf(site.store, key)]);
    const live = fn && isSimple(fn) ? fn : undefined;
    const unfinished = packages.filter(isDeploying);
    const switchedTo = unfinished.find(({ metadata }) => live && metadata.name === packageNameOf(live));

    // Nobody was told that a half-made function exists, so whoever asked will ask to create it again.
    const halfMade = switchedTo && !live?.metadata.annotations?.[annotations.previous];
    if (live && (halfMade || hasExpired(live))) {
      await removeFunction(site, key, live);
      return undefined;
    }
    const intent = switchedTo && intentOf(switchedTo);
    if (intent) await writeTriggers(site, key, intent.settings).catch(unlessTaken);
    if (unfinished.length > 0) await tidyVersions(site, key, live);
    return fn;
  }

  async #deploy(request: DeployRequest, current: Current | undefined): Promise<FissionFunction> {
    const { site } = this;
    const { key, settings } = request;
    const draft = await draftOf(site, request, current);
    await checkTriggers(site, key, settings);
    const prober = await this.#proberFor(request);

    let live = current?.fn;
    try {
      const version =
        matchingVersion(draft, current) ??
        (await this.#prove(await stageVersion(site, draft, current), request, prober));
      request.signal.throwIfAborted();
      request.report({ stage: "switching" });
      live = await this.#switch(request, version);
      const changed = live.metadata.resourceVersion !== current?.fn.metadata.resourceVersion;
      if (prober && changed) await awaitVersion(prober, { fn: key, target: key, version }, request.signal);
      await writeTriggers(site, key, settings);
    } catch (error) {
      // If undoing fails too, the version stays marked as deploying, and recovery takes it from there.
      await this.#undo(key, current?.fn, live).catch(() => {});
      throw error;
    }
    await tidyVersions(site, key, live);
    return live;
  }

  /** Builds the version and loads it, while the live one goes on serving. */
  async #prove(staged: Version, request: DeployRequest, prober: Prober | undefined): Promise<Version> {
    const { store } = this.site;
    const { key, signal } = request;
    if (!isReady(staged.pkg)) request.report({ stage: "building" });
    const version = { ...staged, pkg: await awaitBuild(store, staged.pkg, signal) };
    if (prober) {
      request.report({ stage: "loading" });
      const { metadata } = await store.create(Functions, candidateFor(key, version));
      await awaitVersion(prober, { fn: key, target: metadata, version }, signal);
      await store.delete(Functions, metadata);
    }
    return version;
  }

  #switch({ key, settings }: DeployRequest, version: Version): Promise<FissionFunction> {
    const { store, codec } = this.site;
    return retryOnConflict(async () => {
      const current = await store.get(Functions, key);
      if (current && !isSimple(current)) throw nameTaken(key);
      const wanted = liveFunctionFor({ key, version, settings, codec }, current);
      return current ? store.update(Functions, wanted) : store.create(Functions, wanted);
    });
  }

  async #undo(
    key: ObjectKey,
    before: FissionFunction | undefined,
    live: FissionFunction | undefined,
  ): Promise<void> {
    if (!before) return removeFunction(this.site, key, live);
    if (live !== before) {
      await modify(this.site.store, Functions, key, (fn) => {
        fn.spec = before.spec;
        fn.metadata.labels = before.metadata.labels;
        fn.metadata.annotations = before.metadata.annotations;
      });
    }
    // Read again: a write whose answer was lost may still have switched the function.
    await tidyVersions(this.site, key, await this.site.store.get(Functions, key));
  }

  async #proberFor({ settings, report }: DeployRequest): Promise<Prober | undefined> {
    if (settings.verify === "never") return undefined;
    const prober = await this.site.prober();
    if (prober) return prober;
    const cause = "Fission's router was not found, so nothing can check that the code loads.";
    if (settings.verify === "always") throw new Problem("unavailable", `${cause} Set router_url.`);
    if (!this.#warnedOfNoProber) report({ warning: `${cause} Set router_url, or verify = "never".` });
    this.#warnedOfNoProber = true;
    return undefined;
  }
}

export function isSimple({ metadata }: FissionFunction): boolean {
  return metadata.labels?.[labels.function] === metadata.name;
}

function hasExpired(fn: FissionFunction): boolean {
  return expiryOf(fn) <= Date.now();
}

function checkMode({ key, mode }: DeployRequest, fn: FissionFunction | undefined): void {
  if (fn && (mode === "create" || !isSimple(fn))) throw nameTaken(key);
  if (!fn && mode === "update")
    throw new Problem(
      "not_found",
      `The function ${formatKey(key)} does not exist: it may have expired, or been removed.`,
    );
}

function nameTaken(key: ObjectKey): Problem {
  return new Problem(
    "already_exists",
    `The function ${formatKey(key)} already exists. Choose another name, or import it.`,
  );
}

/** A route that another function has taken meanwhile stays with that function. */
function unlessTaken(error: unknown): void {
  if (!(error instanceof Problem) || error.status !== 409) throw error;
}
