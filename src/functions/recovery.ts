import type { ObjectKey } from "#store/store.ts";
import { ignoring } from "#support/problem.ts";
import { keptAttempts } from "./attempts.ts";
import { isGone, type LiveFunction, type StoredFunction } from "./backend.ts";
import { writeTriggers } from "./own-triggers.ts";
import { cleanUp, purgeFunction, removeFunction } from "./removal.ts";
import type { ServiceParts } from "./service-parts.ts";
import { serves, versionsToKeep, withRouteFor } from "./version.ts";

/**
 * Finishes or undoes whatever a lost process left of one function, and removes the function if it has expired.
 * An attempt is left for the caller to resume or replace. The function's lock must be held.
 */
export async function recover(parts: ServiceParts, key: ObjectKey): Promise<StoredFunction> {
  const stored = await parts.backend.read(key);
  const repair = repairOf(parts, stored);
  if (stored.live?.isHalfActivated) await parts.backend.finishActivation?.(key);
  else if (!repair) return stored;
  await repair?.();
  return parts.backend.read(key);
}

function repairOf(parts: ServiceParts, stored: StoredFunction): (() => Promise<void>) | undefined {
  const { live, versions } = stored;
  if (live?.removal === "marked") return () => purgeFunction(parts, stored);
  if (!live || live.isPlain)
    return versions.length > keptAttempts(stored).length ? () => cleanUp(parts, stored) : undefined;

  return repairOfLive(parts, stored, live);
}

function repairOfLive(
  parts: ServiceParts,
  stored: StoredFunction,
  live: LiveFunction,
): (() => Promise<void>) | undefined {
  const { key, versions } = stored;
  const switchedTo = versions.find((version) => version.state === "deploying" && serves(live, version));
  const serving = live.version ?? switchedTo;
  // Nobody was told that a half-made function exists, so whoever asked will ask to create it again.
  const isHalfMade = switchedTo && switchedTo === serving && !switchedTo.acceptedAt && !live.previous;
  if (isHalfMade || live.removal) return () => removeFunction(parts, stored);
  if (isGone(live))
    return async () => {
      await parts.backend.leaveWeightedRoutes?.(key);
      await parts.declarations?.withdraw(stored);
      await removeFunction(parts, stored);
    };
  if (switchedTo && serving)
    return async () => {
      // A route that another function has taken meanwhile stays with that function.
      const triggers = withRouteFor(serving, switchedTo.settings);
      await writeTriggers(parts, key, triggers).catch(ignoring("route_taken", "already_exists"));
      await cleanUp(parts, stored);
    };
  return versions.length > versionsToKeep(stored, parts.keptVersions).length + keptAttempts(stored).length
    ? () => cleanUp(parts, stored)
    : undefined;
}
