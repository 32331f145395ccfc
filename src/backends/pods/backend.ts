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
import type { Uploads } from "#functions/uploads/uploads.ts";
import { keptVersions, type Version, type VersionStatus, versionKey } from "#functions/version.ts";
import type { VersionSecrets } from "#functions/version-secrets.ts";
import { type Serving, servingAnnotation } from "#invocation/serving.ts";
import type { LoadReport } from "#languages/adapter.ts";
import type { Language } from "#languages/index.ts";
import { ConfigMaps, Deployments, Services } from "#store/core-kinds.ts";
import { annotations, isCandidate } from "#store/labels.ts";
import { Pods } from "#store/pods.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { setSwitch } from "#store/switches.ts";
import { annotate, modify } from "#store/writes.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { Builds, type BuildsOptions } from "./builds.ts";
import { loadCandidate } from "./candidate.ts";
import {
  asideLabels,
  awaitSwitch,
  functionKeyOf,
  liveFunctionOf,
  ownRoutesOf,
  ownTriggersIn,
  switchBack,
  switchDeployment,
} from "./deployment.ts";
import { Autoscalers, FUNCTION, inRole, notes, workloadKey } from "./kinds.ts";
import { providePullLogin } from "./logins.ts";
import { pruneLegacySecrets } from "./migration.ts";
import {
  codeFolderOf,
  codeKeyOf,
  createVersion,
  listVersions,
  readRecord,
  updateRecord,
} from "./version-config-map.ts";

export interface PodsBackendOptions extends BuildsOptions {
  uploads: Uploads;
  limits: ArchiveLimits;
}

/** Runs functions as images and plain Kubernetes workloads. */
export class PodsBackend implements Backend {
  readonly timesBuildAlone = true;
  readonly #store: ObjectStore;
  readonly builds: Builds;

  constructor(private readonly options: PodsBackendOptions) {
    this.#store = options.cluster.store;
    this.builds = new Builds(options);
  }

  validateLanguage({ name }: Language): string | undefined {
    return name in this.options.settings.baseImages
      ? undefined
      : say("language_without_base_image", { language: name });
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
    const { uploads, limits } = this.options;
    const recipe = await this.builds.recipeOf(draft);
    const [image, zip] = await Promise.all([this.builds.findImage(recipe), zipOf(code)]);
    checkZippedSize(zip.length, limitsOnceStored(limits));
    return {
      needsBuild: !image,
      store: (record) =>
        createVersion(this.#store, key, {
          ...record,
          state: "deploying",
          loadReport: { style },
          code: identity,
          image,
          recipe,
        }),
      complete: () => uploads.put(recipe.codeKey, zip),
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
    if (version.image) return version;
    const { recipe } = await readRecord(this.#store, version);
    if (!recipe) throw new TypeError(`${version.name} has neither an image nor a recipe.`);
    const requireWanted = async (): Promise<void> => {
      const { failure } = await readRecord(this.#store, version);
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
    const { cluster, settings } = this.options;
    const { key } = activation.version;
    await providePullLogin(this.#store, key.namespace, settings);
    const { before, after } = await switchDeployment(cluster, activation);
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
    await switchDeployment(this.options.cluster, activation, { isAside: true });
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
    for (const { code, id } of dropped) {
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

export async function listPodFunctions(store: ObjectStore, namespace: string): Promise<StoredFunction[]> {
  const { items } = await store.list(Deployments, { namespace, labels: inRole("serve") });
  const deployments = new Map(
    items
      .filter((deployment) => !isCandidate(deployment))
      .map((deployment) => [functionKeyOf(deployment).name, deployment]),
  );
  const versionsByName = Map.groupBy(await listVersions(store, namespace), ({ key }) => key.name);
  return [...new Set([...deployments.keys(), ...versionsByName.keys()])].map((name) => {
    const [deployment, versions] = [deployments.get(name), versionsByName.get(name) ?? []];
    return {
      key: { namespace, name },
      versions,
      live: deployment && liveFunctionOf(deployment, versions, true),
    };
  });
}
