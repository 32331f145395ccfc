import { type FissionFunction, Functions, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import type { Bundle } from "#bundle/index.ts";
import type {
  Activation,
  Backend,
  LiveFunction,
  NewVersion,
  PreparedVersion,
  StoredFunction,
  TriggerSettings,
} from "#functions/backend.ts";
import { nameTaken, noCodeToKeep } from "#functions/deploy-request.ts";
import type { Route } from "#functions/route.ts";
import { type Version, versionKey } from "#functions/version.ts";
import type { VersionSecrets } from "#functions/version-secrets.ts";
import { type Serving, servingAnnotation } from "#invocation/serving.ts";
import type { LoadReport } from "#languages/adapter.ts";
import { annotations, isCandidate, isSimple } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { annotate, ensure, getExisting, retryOnConflict } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { asPooled, needsNewDeployment, restoreAlwaysOn } from "./always-on.ts";
import { awaitBuild } from "./builds.ts";
import { asNewGeneration } from "./cluster/function-generation.ts";
import { awaitOldPodsOf } from "./cluster/pods.ts";
import { refreshTriggers } from "./cluster/route-cache.ts";
import { authoredArchive, identifyCode, readCode } from "./code-identity.ts";
import type { DeployTarget, Prober } from "./deploy-target.ts";
import { asideFunctionFor, candidateFor, liveFunctionFor } from "./function-object.ts";
import { awaitVersion, loadErrorOf } from "./probe.ts";
import { deleteFunction, deletePlain, prunePackages, removeCandidates, removeTriggersOf } from "./removal.ts";
import { preparePackage } from "./staging.ts";
import { findUnsettled, getObjects, listObjects, storedFunctionOf } from "./stored-function.ts";
import { checkTriggerNames, findRivals, writeOwnTriggers } from "./triggers.ts";
import { codeReaderFor, packageKeyOf, updatePackage, versionOf } from "./version-package.ts";
import { leaveWeightedRoutes } from "./weighted-routes.ts";

/** Runs functions as Fission's objects, for Fission itself or for the local engine. */
export class FissionBackend implements Backend {
  constructor(private readonly target: DeployTarget) {}

  async read(key: ObjectKey): Promise<StoredFunction> {
    const objects = await getObjects(this.target.store, key);
    const stored = storedFunctionOf(objects, this.target.prefixing);
    const version = stored.live?.isPlain ? undefined : stored.live?.version;
    // This downloads the code only if somebody has replaced the archive.
    if (version && objects.pkg)
      version.code = await identifyCode(objects.pkg, codeReaderFor(this.target, version));
    return stored;
  }

  async show(key: ObjectKey): Promise<StoredFunction> {
    return storedFunctionOf(
      await getObjects(this.target.store, key, { listsTriggers: true }),
      this.target.prefixing,
    );
  }

  async list(namespace: string): Promise<StoredFunction[]> {
    return (await listObjects(this.target.store, namespace)).map((objects) =>
      storedFunctionOf(objects, this.target.prefixing),
    );
  }

  findUnsettled(namespaces: string[], mostVersions: number): Promise<ObjectKey[]> {
    return findUnsettled(this.target.store, namespaces, mostVersions);
  }

  async readCode(version: Version): Promise<Bundle> {
    const archive = authoredArchive(await this.#packageOf(version));
    const code =
      archive && (await readCode(version.key.namespace, archive, codeReaderFor(this.target, version)));
    if (code && !(code instanceof Uint8Array)) return code;
    throw noCodeToKeep();
  }

  prepare(draft: NewVersion, live: LiveFunction | undefined): Promise<PreparedVersion> {
    return preparePackage(this.target, draft, live);
  }

  updateVersion(version: Version, changes: Parameters<Backend["updateVersion"]>[1]): Promise<void> {
    return updatePackage(this.target.store, version, changes);
  }

  async build(
    version: Version,
    _: VersionSecrets,
    { signal, onWait }: Parameters<Backend["build"]>[2],
  ): Promise<Version> {
    if (version.build === "succeeded") return version;
    return versionOf(
      version.key,
      await awaitBuild(this.target.store, await this.#packageOf(version), signal, onWait),
    );
  }

  async canLoad(): Promise<boolean> {
    return (await this.target.prober()) !== undefined;
  }

  async load(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<LoadReport> {
    const { metadata } = await ensure(
      this.target.store,
      Functions,
      candidateFor(version, await this.#packageOf(version)),
    );
    const report = await awaitVersion(await this.#prober(), { target: metadata, version, secrets }, signal);
    await deleteFunction(this.target, metadata);
    return report;
  }

  async activate(activation: Activation): ReturnType<Backend["activate"]> {
    const { store } = this.target;
    const { key } = activation.version;
    const pkg = await this.#packageOf(activation.version);
    const { current, written } = await retryOnConflict(async () => {
      const current = await store.get(Functions, key);
      if (current && !isSimple(current)) throw nameTaken(key);
      const wanted = liveFunctionFor(activation, pkg, this.target, current);
      return {
        current,
        written: await (current ? this.#update(current, wanted) : store.create(Functions, wanted)),
      };
    });
    await restoreAlwaysOn(store, written, current);
    return {
      isChanged: written.metadata.resourceVersion !== current?.metadata.resourceVersion,
      revert: () => (current ? this.#switchBack(current) : deleteFunction(this.target, written.metadata)),
    };
  }

  async finishActivation(key: ObjectKey): Promise<void> {
    await restoreAlwaysOn(this.target.store, await getExisting(this.target.store, Functions, key));
  }

  #update(current: FissionFunction, wanted: FissionFunction): Promise<FissionFunction> {
    const { store, isCluster, hasDynamicTenancy } = this.target;
    const next = isCluster && needsNewDeployment(current, wanted) ? asPooled(wanted) : wanted;
    return store.update(Functions, hasDynamicTenancy ? asNewGeneration(current, next) : next);
  }

  async #switchBack({ metadata, spec }: FissionFunction): Promise<void> {
    const { store, isCluster } = this.target;
    const { labels, annotations } = metadata;
    const { current, written } = await retryOnConflict(async () => {
      const current = await getExisting(store, Functions, metadata);
      const wanted = { ...current, metadata: { ...current.metadata, labels, annotations }, spec };
      return { current, written: await this.#update(current, wanted) };
    });
    await restoreAlwaysOn(store, written, current);
    if (isCluster) await refreshTriggers(store, metadata);
  }

  async awaitActive(version: Version, secrets: VersionSecrets, signal: AbortSignal): Promise<void> {
    const { store, isCluster } = this.target;
    const prober = await this.#prober();
    await awaitVersion(prober, { target: version.key, version, secrets }, signal);
    if (isCluster && (await refreshTriggers(store, version.key)))
      await prober.awaitTriggers?.(version.key, signal);
  }

  async awaitOldInstances(key: ObjectKey, signal: AbortSignal): Promise<void> {
    if (this.target.isCluster) await awaitOldPodsOf(this.target.store, key, signal);
  }

  async findLoadError(
    version: Version,
    secrets: VersionSecrets,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    return loadErrorOf(await this.#prober(), { target: version.key, version, secrets }, signal);
  }

  async runAside(activation: Activation, secrets: VersionSecrets, signal: AbortSignal): Promise<void> {
    const { store } = this.target;
    const { version, settings } = activation;
    const [target, pkg] = [versionKey(version.key, version.id), await this.#packageOf(version)];
    await retryOnConflict(async () => {
      const current = await store.get(Functions, target);
      if (current && !isCandidate(current)) throw nameTaken(target);
      const wanted = asideFunctionFor(activation, pkg, this.target, current);
      await (current ? this.#update(current, wanted) : store.create(Functions, wanted));
    });
    if (settings.maxScale > 0) await awaitVersion(await this.#prober(), { target, version, secrets }, signal);
  }

  stopAside(key: ObjectKey, spared: Version[]): Promise<void> {
    return removeCandidates(this.target, key, spared);
  }

  updateServing(key: ObjectKey, serving: Serving): Promise<unknown> {
    return retryOnConflict(async () => {
      const current = await getExisting(this.target.store, Functions, key);
      const annotations = { ...current.metadata.annotations, ...servingAnnotation(serving) };
      return this.#update(current, { ...current, metadata: { ...current.metadata, annotations } });
    });
  }

  findRivals(route: Route): Promise<Route[]> {
    return findRivals(this.target, route);
  }

  checkTriggers(key: ObjectKey, wanted: TriggerSettings): Promise<void> {
    return checkTriggerNames(this.target.store, key, wanted);
  }

  writeTriggers(...write: Parameters<Backend["writeTriggers"]>): Promise<void> {
    return writeOwnTriggers(this.target, ...write);
  }

  prune(stored: StoredFunction, kept: Version[]): Promise<void> {
    return prunePackages(this.target, stored, kept);
  }

  markRemoving(key: ObjectKey): Promise<unknown> {
    return annotate(this.target.store, Functions, key, { [annotations.removing]: "true" });
  }

  leaveWeightedRoutes(key: ObjectKey): Promise<void> {
    return leaveWeightedRoutes(this.target.store, key);
  }

  removeOtherTriggers(key: ObjectKey): Promise<void> {
    return removeTriggersOf(this.target.store, key);
  }

  async deactivate(key: ObjectKey, { uid, isPlain }: LiveFunction): Promise<void> {
    const plain = isPlain && (await this.target.store.get(Functions, key));
    await (plain ? deletePlain(this.target, plain) : deleteFunction(this.target, { ...key, uid }));
  }

  #packageOf(version: Version): Promise<Package> {
    return getExisting(this.target.store, Packages, packageKeyOf(version));
  }

  async #prober(): Promise<Prober> {
    const prober = await this.target.prober();
    if (!prober) throw new Problem("unavailable", coded("router_not_found"));
    return prober;
  }
}
