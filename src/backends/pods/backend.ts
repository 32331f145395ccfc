import {
  type ArchiveLimits,
  type Bundle,
  checkZippedSize,
  limitsOnceStored,
  readZip,
  zipOf,
} from "#bundle/index.ts";
import {
  type Activation,
  type Backend,
  isGone,
  type NewVersion,
  type PreparedVersion,
  type StoredFunction,
} from "#functions/backend.ts";
import { noCodeToKeep } from "#functions/deploy-request.ts";
import type { Route } from "#functions/route.ts";
import { keptVersions, type Version, type VersionStatus, versionKey } from "#functions/version.ts";
import type { VersionSecrets } from "#functions/version-secrets.ts";
import { type Serving, servingAnnotation } from "#invocation/serving.ts";
import type { LoadReport } from "#languages/adapter.ts";
import { ConfigMaps, Deployments, Services } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import { Pods } from "#store/pods.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { setSwitch } from "#store/switches.ts";
import { annotate, modify } from "#store/writes.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { Builds, type BuildsOptions } from "./builds.ts";
import { loadCandidate } from "./candidate.ts";
import {
  asideLabels,
  awaitSwitch,
  liveFunctionOf,
  ownRoutesOf,
  ownTriggersIn,
  switchBack,
  switchDeployment,
} from "./deployment.ts";
import { Inventory } from "./inventory.ts";
import { Autoscalers, FUNCTION, inRole, notes, workloadKey } from "./kinds.ts";
import { providePullLogin } from "./logins.ts";
import { pruneLegacySecrets } from "./migration.ts";
import { Rebuilds } from "./rebuilds.ts";
import { Recipes, throughOutage } from "./recipe.ts";
import { listPodFunctions } from "./stored-functions.ts";
import {
  codeFolderOf,
  codeKeyOf,
  createVersion,
  listVersions,
  readVersion,
  sourceKeyOf,
  updateRecord,
} from "./version-config-map.ts";

export interface PodsBackendOptions extends BuildsOptions {
  limits: ArchiveLimits;
  hasFission: boolean;
  /** Aborts at shutdown. */
  signal: AbortSignal;
}

/** Runs functions as images and plain Kubernetes workloads. */
export class PodsBackend implements Backend {
  readonly timesBuildAlone = true;
  readonly builds: Builds;
  readonly recipes: Recipes;
  readonly rebuilds: Rebuilds;
  readonly #store: ObjectStore;
  readonly #inventory: Inventory;

  constructor(private readonly options: PodsBackendOptions) {
    const { cluster, registry, settings } = options;
    this.#store = cluster.store;
    this.#inventory = new Inventory(cluster.store, settings.buildNamespace);
    this.builds = new Builds(options);
    this.recipes = new Recipes(cluster.store, registry, settings);
    const { builds, recipes } = this;
    this.rebuilds = new Rebuilds({
      ...options,
      builds,
      recipes,
      readCode: (version) => this.readCode(version),
    });
  }

  async read(key: ObjectKey): Promise<StoredFunction> {
    // The Deployment comes first. If it is switched meanwhile it names the previous version, which is still there.
    const deployment = await this.#store.get(Deployments, workloadKey(key));
    const [versions, service] = await Promise.all([
      listVersions(this.#store, key.namespace, key),
      deployment && this.#store.get(Services, workloadKey(key)),
    ]);
    return { key, versions, live: deployment && liveFunctionOf(deployment, versions, service !== undefined) };
  }

  show(key: ObjectKey): Promise<StoredFunction> {
    return this.read(key);
  }

  list(namespace: string): Promise<StoredFunction[]> {
    return listPodFunctions(this.#store, namespace);
  }

  async findUnsettled(namespaces: string[], mostVersions: number): Promise<ObjectKey[]> {
    const all = (await Array.fromAsync(namespaces, (namespace) => this.list(namespace))).flat();
    const isTidy = (stored: StoredFunction): boolean =>
      stored.versions.length === Math.min(keptVersions(stored).length, mostVersions) &&
      stored.versions.every(({ state }) => state === "deployed");
    return all
      .filter((stored) => !isTidy(stored) || (stored.live && isGone(stored.live)))
      .map(({ key }) => key);
  }

  async readCode({ key, code }: Version): Promise<Bundle> {
    if (!code) throw noCodeToKeep();
    return readZip(
      await this.options.uploads.get(codeKeyOf(key, code.hash)),
      limitsOnceStored(this.options.limits),
    );
  }

  async prepare(draft: NewVersion): Promise<PreparedVersion> {
    const { key, code, identity, style } = draft;
    const { uploads, limits, registry } = this.options;
    if (draft.settings.environment)
      throw new Problem("invalid", aboutField("environment", say("environment_needs_fission")));
    const recipe = await this.recipes.recipeOf(draft);
    const [image, zip] = await Promise.all([
      registry.pin(recipe.tag).catch(ignoring("unavailable")),
      zipOf(code),
    ]);
    checkZippedSize(zip.length, limitsOnceStored(limits));
    let id = "";
    return {
      needsBuild: !image,
      store: (record) => {
        id = record.id;
        const status = { state: "deploying", loadReport: { style } } as const;
        return createVersion(this.#store, key, { ...record, ...status, code: identity, image, recipe });
      },
      complete: async () => {
        await this.#inventory.add(key.namespace, { [key.name]: id });
        await throughOutage(() => uploads.put(codeKeyOf(key, code.hash), zip));
      },
    };
  }

  updateVersion(version: Version, changes: Partial<VersionStatus>): Promise<void> {
    return updateRecord(this.#store, version, changes);
  }

  async build(
    version: Version,
    { buildEnv }: VersionSecrets,
    { signal, timeoutMs, onWait }: Parameters<Backend["build"]>[2],
  ): Promise<Version> {
    // The image that `prepare` found was unused then, and may have been swept since.
    const isThere =
      version.image && (await this.options.registry.pin(version.image).catch(ignoring("unavailable")));
    if (isThere) return version;
    const { recipe } = await readVersion(this.#store, version);
    if (!recipe) throw new TypeError(`${version.name} has neither an image nor a recipe.`);
    await this.builds.cancel(version.key, recipe);
    const requireWanted = async (): Promise<void> => {
      const { failure } = await readVersion(this.#store, version);
      if (failure) throw new Problem("build_failed", failure);
    };
    let shown = version.buildWait;
    const showWait = async (buildWait: string | undefined): Promise<void> => {
      if (buildWait === shown) return;
      shown = buildWait;
      await updateRecord(this.#store, version, { buildWait });
      onWait(buildWait);
    };
    const image = await this.builds.imageOf(
      {
        version,
        recipe,
        variables: buildEnv,
        timeoutSec: Math.ceil(timeoutMs / 1000),
        readCode: () => this.readCode(version),
        requireWanted,
        showWait,
      },
      signal,
    );
    await updateRecord(this.#store, version, { image, buildWait: undefined });
    return { ...version, image, buildWait: undefined, build: "succeeded" };
  }

  async canLoad(): Promise<boolean> {
    return true;
  }

  async load(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<LoadReport> {
    await providePullLogin(this.#store, version.key.namespace, this.options.settings);
    return loadCandidate(this.options.cluster, { version, secrets }, signal);
  }

  async activate(activation: Activation): ReturnType<Backend["activate"]> {
    const { cluster, settings, signal } = this.options;
    const { key } = activation.version;
    await providePullLogin(this.#store, key.namespace, settings);
    const version = await this.rebuilds.runnable(activation.version, signal);
    const { before, after } = await switchDeployment(cluster, { ...activation, version });
    return {
      isChanged: before?.metadata.resourceVersion !== after.metadata.resourceVersion,
      revert: () => (before ? switchBack(cluster, before) : this.deactivate(key)),
    };
  }

  awaitActive({ key }: Version, _: VersionSecrets, signal: AbortSignal): Promise<void> {
    return awaitSwitch(this.#store, key, signal);
  }

  async runAside(activation: Activation, _: VersionSecrets, signal: AbortSignal): Promise<void> {
    const { key, id } = activation.version;
    const version = await this.rebuilds.runnable(activation.version, signal);
    await switchDeployment(this.options.cluster, { ...activation, version }, { isAside: true });
    await awaitSwitch(this.#store, versionKey(key, id), signal);
  }

  async stopAside(key: ObjectKey, spared: Version[]): Promise<void> {
    const { namespace } = key;
    await this.options.cluster.sweep(Pods, {
      namespace,
      labels: { ...inRole("candidate"), [FUNCTION]: key.name },
    });
    const names = spared.map(({ id }) => workloadKey(versionKey(key, id)).name);
    // The Service is made first and removed last, so whatever was cut off is found by it.
    const { items } = await this.#store.list(Services, { namespace, labels: asideLabels(key) });
    for (const { metadata } of items.filter(({ metadata }) => !names.includes(metadata.name)))
      for (const kind of [Autoscalers, Deployments, Services] as Kind[])
        await this.#store.delete(kind, metadata);
  }

  updateServing(key: ObjectKey, serving: Serving): Promise<unknown> {
    return annotate(this.#store, Deployments, workloadKey(key), servingAnnotation(serving));
  }

  async findRivals({ key: { namespace } }: Route): Promise<Route[]> {
    return ownRoutesOf((await this.#store.list(Deployments, { namespace, labels: inRole("serve") })).items);
  }

  async writeTriggers(
    ...[key, { route, schedule }, guard]: Parameters<Backend["writeTriggers"]>
  ): Promise<void> {
    const deployment = await this.#store.get(Deployments, workloadKey(key));
    const wanted = JSON.stringify({ route, schedule });
    if (!deployment || wanted === JSON.stringify(ownTriggersIn(deployment))) return;
    const marks = {
      [notes.triggers]: wanted,
      ...(schedule !== ownTriggersIn(deployment).schedule && {
        [annotations.scheduleSince]: new Date().toISOString(),
      }),
    };
    await guard(() =>
      modify(this.#store, Deployments, workloadKey(key), (current) => {
        current.metadata.annotations = { ...current.metadata.annotations, ...marks };
        // The next route or schedule is a new one, and so is on.
        if (!route) setSwitch(current, "route", true);
        if (!schedule) setSwitch(current, "schedule", true);
      }),
    );
  }

  async prune({ key, versions }: StoredFunction, kept: Version[]): Promise<void> {
    const { cluster, uploads } = this.options;
    const dropped = versions.filter((version) => !kept.includes(version));
    await pruneLegacySecrets(cluster, await this.#store.get(Deployments, workloadKey(key)));
    if (dropped.some(({ image }) => !image)) await this.builds.cancel(key);
    if (kept.length === 0) await uploads.deleteAll(codeFolderOf(key));
    for (const version of dropped) {
      const { code, id, image } = version;
      if (!image) await uploads.delete(sourceKeyOf(version));
      if (code && !kept.some((it) => it.code?.hash === code.hash))
        await uploads.delete(codeKeyOf(key, code.hash));
      await this.#store.delete(ConfigMaps, versionKey(key, id));
    }
  }

  markRemoving(key: ObjectKey): Promise<unknown> {
    return annotate(this.#store, Deployments, workloadKey(key), { [annotations.removing]: "true" });
  }

  /** The Deployment goes last, since the service finds the function by it. */
  async deactivate(key: ObjectKey): Promise<void> {
    const name = workloadKey(key);
    await pruneLegacySecrets(this.options.cluster, await this.#store.get(Deployments, name), {
      keepsMounted: false,
    });
    for (const kind of [Autoscalers, Services, Deployments] as Kind[]) await this.#store.delete(kind, name);
  }
}
