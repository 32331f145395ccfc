import type { DeployTarget } from "#backends/fission/deploy-target.ts";
import { packageNameOf } from "#backends/fission/function-object.ts";
import { type FissionFunction, Functions, type Package } from "#backends/fission/objects/kinds.ts";
import { pruneVersions, removeFunction } from "#backends/fission/prune.ts";
import { purgeFunction } from "#backends/fission/removal.ts";
import { writeTriggers } from "#backends/fission/triggers.ts";
import { intentOf, isDeploying, packagesOf } from "#backends/fission/version.ts";
import { annotations, expiryOf, isRemoving, isSimple } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { isProblem } from "#support/problem.ts";
import { attemptAmong } from "./attempts.ts";
import { withRouteFor } from "./load-report.ts";

export interface RecoveredState {
  /** The Function of that name, which need not be a simple one. */
  fn?: FissionFunction;
  attempt?: Package;
}

/**
 * Finishes or undoes whatever a lost process left of one function, and removes the function if its time is
 * up. An attempt is left for the caller to resume or replace. The function's lock must be held.
 */
export async function recover(site: DeployTarget, key: ObjectKey): Promise<RecoveredState> {
  const [fn, packages] = await Promise.all([site.store.get(Functions, key), packagesOf(site.store, key)]);
  // Once only a finalizer holds it, whatever has the names of its triggers and its Package is new.
  if (!fn || !isRemoving(fn) || fn.metadata.deletionTimestamp)
    return recoverVersions(site, key, fn, packages);
  await purgeFunction(site, key, fn);
  return {};
}

async function recoverVersions(
  site: DeployTarget,
  key: ObjectKey,
  fn: FissionFunction | undefined,
  packages: Package[],
): Promise<RecoveredState> {
  const live = fn && isSimple(fn) ? fn : undefined;
  const attempt = attemptAmong(packages, live);
  if (!live) {
    if (packages.some((pkg) => pkg !== attempt)) await abandon(site, key);
    return { fn, attempt };
  }

  const switchedTo = packages.find((pkg) => isDeploying(pkg) && pkg.metadata.name === packageNameOf(live));
  const intent = switchedTo && intentOf(switchedTo);
  // Nobody was told that a half-made function exists, so whoever asked will ask to create it again.
  const halfMade = intent && !intent.acceptedAt && !live.metadata.annotations?.[annotations.previous];
  if (halfMade || live.metadata.deletionTimestamp || expiryOf(live) <= Date.now()) {
    await removeFunction(site, key, live);
    return {};
  }
  if (intent) await writeTriggers(site, key, withRouteFor(switchedTo, intent.settings)).catch(unlessTaken);

  const accounted = [
    packageNameOf(live),
    live.metadata.annotations?.[annotations.previous],
    attempt?.metadata.name,
  ];
  const isUntidy = switchedTo || packages.some(({ metadata }) => !accounted.includes(metadata.name));
  if (isUntidy) await pruneVersions(site, key, { live, keepAttempt: true });
  return { fn, attempt };
}

/** Clears up after a function that is not there, but for its latest attempt. */
export async function abandon(site: DeployTarget, key: ObjectKey): Promise<void> {
  await writeTriggers(site, key, {});
  await pruneVersions(site, key, { live: undefined, keepAttempt: true });
}

/** A route that another function has taken meanwhile stays with that function. */
function unlessTaken(error: unknown): void {
  if (!isProblem(error, "route_taken", "already_exists")) throw error;
}
