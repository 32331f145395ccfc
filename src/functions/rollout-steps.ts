// Carries out a verdict on a rollout. The function's lock must be held.

import type { Rollout } from "#invocation/serving.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { StoredFunction } from "./backend.ts";
import { beingRolledOut, DEPLOY_TIMEOUT_MS } from "./deploy-request.ts";
import { auditRollout } from "./outcome-audit.ts";
import { releaseVersion } from "./release.ts";
import type { ServiceParts } from "./service-parts.ts";
import { findVersion, runningRollout, withShares } from "./traffic.ts";
import { rolloutVersionOf, withSettingsOf } from "./version.ts";
import { redacted, withSecrets } from "./version-secrets.ts";

/** The record is an annotation, so it must stay small. */
const LONGEST_CAUSE = 4096;

/** Writes the rollout, and gives its version the share of its step, or none once it has ended. */
export async function updateRollout(
  parts: ServiceParts,
  { key, live }: StoredFunction,
  rollout: Rollout,
): Promise<void> {
  if (!live?.serving) throw new TypeError(`${key.name} has no rollout.`);
  const percent = rollout.policy.steps[rollout.step] ?? 100;
  const shares =
    rollout.state === "running" ? live.serving.shares.map((share) => ({ ...share, percent })) : [];
  await parts.backend.updateServing(
    key,
    withShares({ ...live.serving, rollout }, shares, live.settings.timeoutSec),
  );
  if (rollout.state !== "running") await auditRollout(parts, key, rollout);
}

/** Undoes a rollout whose version is to blame, and tells the function's `on_failure`. */
export async function failRollout(
  parts: ServiceParts,
  stored: StoredFunction,
  rollout: Rollout,
  cause: string,
): Promise<void> {
  const told = await undoRollout(parts, stored, rollout, cause);
  parts.failures?.reportLater(stored.key, {
    kind: "rollout",
    cause: told,
    details: { version: rollout.version },
  });
}

/** Resolves to the cause as it is recorded, with no secrets. */
async function undoRollout(
  parts: ServiceParts,
  stored: StoredFunction,
  rollout: Rollout,
  cause: string,
): Promise<string> {
  const version = await withSecrets(parts.store, rolloutVersionOf(stored));
  const told = (version ? redacted(cause, version) : cause).slice(0, LONGEST_CAUSE);
  const step = Math.min(rollout.step, rollout.policy.steps.length - 1);
  await updateRollout(parts, stored, { ...rollout, step, state: "undone", cause: told });
  return told;
}

/** The version takes all calls from beside the live one until the function's own instances have been replaced. */
export async function promote(
  parts: ServiceParts,
  stored: StoredFunction,
  judged: Rollout,
  signal: AbortSignal,
): Promise<void> {
  const { backend, store } = parts;
  const { key, live } = stored;
  if (!live) throw new TypeError(`${key.name} has no rollout.`);
  const rollout = { ...judged, step: judged.policy.steps.length };
  try {
    const target = await findVersion(store, stored, rollout.version);
    const { version, secrets } = target;
    // A process that was promoting it has been lost.
    if (version.name === live.version?.name) await backend.awaitActive(version, secrets, signal);
    const { appRoute } = version.settings;
    const settings = withSettingsOf(version, { ...live.settings, appRoute, timeoutSec: rollout.timeoutSec });
    const plan = { live: target, shares: [{ ...target, percent: 100 }], rollout };
    const release = { settings, before: stored, signal, timeoutMs: DEPLOY_TIMEOUT_MS, verifies: true };
    await releaseVersion(
      parts,
      { ...release, keepsFailedCode: true, plan: () => plan, report() {} },
      async () => target,
    );
  } catch (error) {
    const after = await backend.read(key);
    if (signal.aborted || !isProblem(error) || after.live?.serving?.version === rollout.version) throw error;
    return failRollout(parts, after, rollout, say("takeover_failed", { cause: error.message }));
  }
  return updateRollout(parts, await backend.read(key), { ...rollout, state: "succeeded" });
}

/**
 * Prepares for a deploy of the version with this number, or of a new one, and resolves to the function as it is then.
 * No rollout can be judged while a build holds the lock, so that of another version is undone first.
 */
export async function makeWayFor(
  parts: ServiceParts,
  stored: StoredFunction,
  { number, noTraffic }: { number?: number; noTraffic?: boolean },
): Promise<StoredFunction> {
  const { key, live } = stored;
  if (noTraffic && !live?.version)
    throw new Problem("conflict", coded("first_deploy_takes_calls", { name: key.name }));
  const running = runningRollout(live);
  if (!running || running.version === number) return stored;
  if (noTraffic || running.version === live?.serving?.version) throw beingRolledOut(key);
  await undoRollout(parts, stored, running, say("rollout_cancelled"));
  return parts.backend.read(key);
}
