// An attempt is a deploy whose caller was answered when its build began. It must not vanish unnoticed, so it
// is resumed if it loses its process, and kept with its cause if it fails. It may hold the only copy of its code,
// so it stays until other code is sent, whatever else changes meanwhile.

import { say } from "#support/messages/index.ts";
import { ignoring } from "#support/problem.ts";
import { type Backend, isGone, type StoredFunction } from "./backend.ts";
import { serves, type Version } from "./version.ts";

const LONGEST_FAILURE = 32 * 1024;

type Stored = Omit<StoredFunction, "key">;

/** Newest first. */
function allAttemptsOf({ live, versions }: Stored): Version[] {
  // A deploy that has switched is newer than any attempt, even before it has pruned those.
  const switched = live?.version?.state === "deploying" ? live.version : undefined;
  if (live?.isPlain || (switched && !switched.keepsCode)) return [];
  return versions
    .filter(
      ({ acceptedAt, state, keepsCode }) => acceptedAt && state !== "deployed" && !(switched && keepsCode),
    )
    .filter((version) => (live ? !serves(live, version) : expiryOfAttempt(version) > Date.now()))
    .sort((a, b) => (b.acceptedAt ?? 0) - (a.acceptedAt ?? 0));
}

/** The newest attempt that has not become the live version. */
export function attemptOf(stored: Stored): Version | undefined {
  return allAttemptsOf(stored)[0];
}

/** The newest attempt for which code was sent. A later one may have tried other settings on the live code. */
export function codeAttemptOf(stored: Stored): Version | undefined {
  return allAttemptsOf(stored).find(({ keepsCode }) => !keepsCode);
}

/** The one or two attempts that are kept, oldest first. */
export function keptAttempts(stored: Stored): Version[] {
  return [...new Set([codeAttemptOf(stored), attemptOf(stored)])].filter((attempt) => attempt !== undefined);
}

export function expiryOfAttempt({ acceptedAt, settings: { ttlSec } }: Version): number {
  return acceptedAt && ttlSec ? acceptedAt + ttlSec * 1000 : Number.POSITIVE_INFINITY;
}

/** The first cause stays, if there was one. */
export async function markFailed(backend: Backend, version: Version, cause: string): Promise<void> {
  await backend
    .updateVersion(version, { state: "failed", failure: cause.slice(-LONGEST_FAILURE) })
    .catch(ignoring("not_found"));
}

/** Ends an attempt that is still building, on whichever replica, so that nobody waits for its lock. */
export async function cancelAttempt(backend: Backend, { versions }: StoredFunction): Promise<void> {
  const attempt = attemptOf({ versions });
  if (attempt?.state === "deploying" && attempt.build !== "succeeded")
    await markFailed(backend, attempt, say("build_cancelled"));
}

/** Whether a tenant sees a function under this name. */
export function exists(stored: StoredFunction): boolean {
  return stored.live ? !isGone(stored.live) : attemptOf(stored) !== undefined;
}
