// Terraform and the operator repeat a delete that was cut off. The console's caller may not, so that delete
// first marks the Function: from then on it counts as gone, and any process can finish the job.

import * as kinds from "#backends/fission/objects/kinds.ts";
import { failureOf } from "#functions/attempts.ts";
import { annotations, isPlatformMade, isRemoving, isSimple } from "#store/labels.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { releaseEnvironment } from "./environments.ts";
import { packageNameOf } from "./function-object.ts";
import { deleteFunction, pruneVersions, removeFunction } from "./prune.ts";
import { isDeploying, packagesOf } from "./version.ts";

type Trigger = kinds.HttpTrigger | kinds.TimeTrigger | kinds.WatchTrigger | kinds.QueueTrigger;

const triggerKinds: Kind<Trigger>[] = [
  kinds.HttpTriggers,
  kinds.TimeTriggers,
  kinds.WatchTriggers,
  kinds.QueueTriggers,
];

/** Marks a function and purges it. Its lock must be held. */
export async function beginPurge(
  site: DeployTarget,
  key: ObjectKey,
  fn: kinds.FissionFunction | undefined,
): Promise<void> {
  // Fission's webhook has a say in updates alone, and must not keep a function from being deleted.
  const marked = fn && (await markRemoving(site.store, key).catch(() => undefined));
  try {
    await purgeFunction(site, key, fn);
  } catch (cause) {
    if (!marked || !isProblem(cause)) throw cause;
    const told = `The function ${key.name} is deleted, but its parts will be removed only later. ${cause.message}`;
    throw new Problem(cause.code, told, { cause });
  }
}

function markRemoving(store: ObjectStore, key: ObjectKey): Promise<kinds.FissionFunction> {
  return modify(store, kinds.Functions, key, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, [annotations.removing]: "true" };
  });
}

/** Removes a function, simple or plain, with every trigger that calls it alone. Its lock must be held. */
export async function purgeFunction(
  site: DeployTarget,
  key: ObjectKey,
  fn: kinds.FissionFunction | undefined,
): Promise<void> {
  if (fn && !isSimple(fn)) return purgePlain(site, fn);
  await removeTriggersOf(site.store, key);
  // An attempt that outlived the Function would pass for a function of its own.
  const packages = fn ? await packagesOf(site.store, key) : [];
  if (packages.some((pkg) => isDeploying(pkg) || failureOf(pkg) !== undefined))
    await pruneVersions(site, key, { live: fn, keepAttempt: false });
  await removeFunction(site, key, fn);
}

/**
 * Its Package goes too, unless another function has it, and before the Function, which alone leads to it.
 * An Environment goes only if the platform made it.
 */
export async function purgePlain(
  site: Pick<DeployTarget, "store" | "lock" | "removePods">,
  fn: kinds.FissionFunction,
): Promise<void> {
  const { store } = site;
  const { namespace, uid } = fn.metadata;
  await removeTriggersOf(store, fn.metadata);

  const name = packageNameOf(fn);
  const pkg = name ? await store.get(kinds.Packages, { namespace, name }) : undefined;
  const { items } = await store.list(kinds.Functions, { namespace });
  const others = items.filter((other) => other.metadata.uid !== uid && !isRemoving(other));
  const isShared = others.some((other) => packageNameOf(other) === name);
  if (pkg && !isPlatformMade(pkg) && !isShared) await store.delete(kinds.Packages, pkg.metadata);

  await deleteFunction(site, fn.metadata);
  if (fn.spec.environment.name) await releaseEnvironment(site, { namespace, name: fn.spec.environment.name });
}

async function removeTriggersOf(store: ObjectStore, { namespace, name }: ObjectKey): Promise<void> {
  for (const kind of triggerKinds) {
    const { items } = await store.list(kind, { namespace });
    for (const { metadata } of items.filter(({ spec }) => spec.functionref?.name === name))
      await store.delete(kind, metadata);
  }
}
