// Removes versions and functions. Every step leaves a state from which any process can go on.

import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { keptAttempts } from "./attempts.ts";
import type { LiveFunction, StoredFunction } from "./backend.ts";
import { writeTriggers } from "./own-triggers.ts";
import type { ServiceParts } from "./service-parts.ts";
import { neededAside } from "./traffic.ts";
import { type Version, versionsToKeep } from "./version.ts";
import { pruneSecrets } from "./version-secrets.ts";

/**
 * Removes every version but those that are to be kept, and these attempts. A version leaves the
 * state `deploying` last, since recovery finds an unfinished deploy by that.
 */
export async function pruneVersions(
  { backend, store, keptVersions }: ServiceParts,
  stored: StoredFunction,
  { attempts = [], spared = [] }: { attempts?: Version[]; spared?: Version[] } = {},
): Promise<void> {
  const served = [...versionsToKeep(stored, keptVersions), ...spared].filter(
    (version) => !attempts.includes(version),
  );
  const kept = [...served, ...attempts];
  await backend.stopAside(stored.key, neededAside(stored.live, served));
  await pruneSecrets(store, stored.key, kept);
  await backend.prune(stored, kept);
  for (const version of served)
    if (version.state !== "deployed") await backend.updateVersion(version, { state: "deployed" });
}

/** Removes what a failed or lost deploy left, except the attempts that are kept. */
export async function cleanUp(parts: ServiceParts, stored: StoredFunction): Promise<void> {
  const live = stored.live?.isPlain ? undefined : stored.live;
  if (!live) await writeTriggers(parts, stored.key, {});
  // They hold the only copy of the code, from which the operator makes a lost function again.
  const isLost = !live && (parts.isOperator || parts.declarations?.find(stored.key));
  const spared = isLost ? stored.versions.filter(({ state }) => state === "deployed") : [];
  await pruneVersions(parts, { ...stored, live }, { attempts: keptAttempts({ ...stored, live }), spared });
}

/** Callers lose the function first and its storage last, so that stopping at any point leaves nothing broken. */
export async function removeFunction(
  parts: ServiceParts,
  { key, live, versions }: StoredFunction,
): Promise<void> {
  await writeTriggers(parts, key, {});
  if (live && !live.isPlain) await deactivate(parts, key, live);
  await pruneVersions(parts, { key, versions });
}

async function deactivate(parts: ServiceParts, key: ObjectKey, live: LiveFunction): Promise<void> {
  await parts.backend.deactivate(key, live);
  await parts.dropAsyncCalls?.(key);
}

/**
 * Terraform and the operator repeat a delete that was cut off, but the console's caller may not. So this delete
 * first marks the function. From then on it counts as gone, and any process can finish the job.
 */
export async function beginPurge(parts: ServiceParts, stored: StoredFunction): Promise<void> {
  const { key, live } = stored;
  // It comes before the mark, from which on such a route would answer nobody.
  await parts.backend.leaveWeightedRoutes?.(key);
  // Fission's webhook may refuse the update, which must not keep a function from being deleted.
  const isMarked =
    live &&
    (await parts.backend.markRemoving(key).then(
      () => true,
      () => false,
    ));
  try {
    await purgeFunction(parts, stored);
  } catch (cause) {
    if (!isMarked || !isProblem(cause)) throw cause;
    const told = say("removal_deferred", { name: key.name, cause: cause.message });
    throw new Problem(cause.code, told, { cause });
  }
}

/** Removes a function, simple or plain, with every Fission trigger that calls it alone. */
export async function purgeFunction(parts: ServiceParts, stored: StoredFunction): Promise<void> {
  const { key, live, versions } = stored;
  await parts.backend.removeOtherTriggers?.(key);
  if (live?.isPlain) return deactivate(parts, key, live);
  // An attempt that outlived the function would pass for a function of its own.
  if (live && versions.some(({ state }) => state !== "deployed")) await pruneVersions(parts, stored);
  await removeFunction(parts, stored);
}
