import {
  type FissionFunction,
  Functions,
  type HttpTrigger,
  HttpTriggers,
  Packages,
  type QueueTrigger,
  QueueTriggers,
  type TimeTrigger,
  TimeTriggers,
  type WatchTrigger,
  WatchTriggers,
} from "#backends/fission/objects/kinds.ts";
import type { StoredFunction } from "#functions/backend.ts";
import { partOf, type Version, versionKey } from "#functions/version.ts";
import { isPlatformMade, isRemoving, labels } from "#store/labels.ts";
import type { Kind, Metadata, ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { releaseEnvironment } from "./environments.ts";
import { packageNameOf } from "./function-object.ts";
import { discardSeal } from "./sealed-variables.ts";
import { packageKeyOf } from "./version-package.ts";

type Target = Pick<DeployTarget, "store" | "lock" | "removePods">;

type Trigger = HttpTrigger | TimeTrigger | WatchTrigger | QueueTrigger;
const triggerKinds: Kind<Trigger>[] = [HttpTriggers, TimeTriggers, WatchTriggers, QueueTriggers];

const FINALIZER_MS = 30_000;

/** Deletes a Function with its pods. Newer Fission holds it back for a moment, and its name with it. */
export async function deleteFunction({ store, removePods }: Target, metadata: Metadata): Promise<void> {
  await store.delete(Functions, metadata, { uid: metadata.uid });
  await removePods?.(metadata);
  await waitUntil(
    async () => (await store.get(Functions, metadata))?.metadata.uid !== metadata.uid,
    FINALIZER_MS,
  );
}

/**
 * Its Package goes too, unless another function has it. That comes first, since only the Function leads to it.
 * An Environment goes only if the platform made it.
 */
export async function deletePlain(target: Target, fn: FissionFunction): Promise<void> {
  const { store } = target;
  const { namespace, uid } = fn.metadata;
  const name = packageNameOf(fn);
  const pkg = name ? await store.get(Packages, { namespace, name }) : undefined;
  const { items } = await store.list(Functions, { namespace });
  const isShared = items.some(
    (other) => other.metadata.uid !== uid && !isRemoving(other) && packageNameOf(other) === name,
  );
  if (pkg && !isPlatformMade(pkg) && !isShared) await store.delete(Packages, pkg.metadata);
  await deleteFunction(target, fn.metadata);
  if (fn.spec.environment.name)
    await releaseEnvironment(target, { namespace, name: fn.spec.environment.name });
}

export async function removeTriggersOf(store: ObjectStore, { namespace, name }: ObjectKey): Promise<void> {
  for (const kind of triggerKinds) {
    const { items } = await store.list(kind, { namespace, containing: `"name":"${name}"` });
    for (const { metadata } of items.filter(({ spec }) => spec.functionref?.name === name))
      await store.delete(kind, metadata);
  }
}

export async function removeCandidates(
  target: DeployTarget,
  key: ObjectKey,
  spared: Version[],
): Promise<void> {
  const { store } = target;
  const candidates = { namespace: key.namespace, labels: { ...partOf(key), [labels.candidate]: "true" } };
  const [functions, routes] = await Promise.all([
    store.list(Functions, candidates),
    store.list(HttpTriggers, candidates),
  ]);
  const names = spared.map(({ id }) => versionKey(key, id).name);
  for (const { metadata } of functions.items)
    if (!names.includes(metadata.name)) await deleteFunction(target, metadata);
  for (const { metadata } of routes.items) await store.delete(HttpTriggers, metadata);
}

export async function prunePackages(
  target: DeployTarget,
  { key: { namespace }, live, versions }: StoredFunction,
  kept: Version[],
): Promise<void> {
  const { store } = target;
  const dropped = versions.filter((version) => !kept.includes(version));
  for (const version of dropped) await store.delete(Packages, packageKeyOf(version));
  for (const name of new Set(versions.map(({ environment }) => environment)))
    if (name && name !== live?.environment) await releaseEnvironment(target, { namespace, name });
  for (const version of kept.filter(({ buildSecrets }) => buildSecrets)) {
    const pkg = await store.get(Packages, packageKeyOf(version));
    if (pkg) await discardSeal(target, pkg);
  }
}
