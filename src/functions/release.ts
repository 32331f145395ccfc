import type { Serving } from "#invocation/serving.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, isTimeout } from "#support/problem.ts";
import { codeAttemptOf, markFailed } from "./attempts.ts";
import type { Activation, Backend, StoredFunction } from "./backend.ts";
import type { WaitListener } from "./build-wait.ts";
import type { DeployContext } from "./deploy-request.ts";
import { auditCancelled, auditFailure } from "./outcome-audit.ts";
import { checkTriggers, writeTriggers } from "./own-triggers.ts";
import { cleanUp, pruneVersions } from "./removal.ts";
import type { ServiceParts } from "./service-parts.ts";
import { withDefaults } from "./settings.ts";
import { servingOf, type TrafficPlan } from "./traffic.ts";
import {
  keptVersions,
  numberOf,
  type StoredSpec,
  type Version,
  withRouteFor,
  withSettingsOf,
} from "./version.ts";
import type { VersionWithSecrets } from "./version-secrets.ts";

export interface Release extends Pick<DeployContext, "signal" | "timeoutMs" | "report"> {
  settings: StoredSpec;
  /** The function as it is now, and as it is to be again if the release fails. */
  before: StoredFunction;
  /** Whether to check that the version loads. */
  verifies: boolean;
  /** Set unless the change brings code, which takes the place of any code that has failed. */
  keepsFailedCode: boolean;
  /** Which versions take calls, once this one can. */
  plan(version: VersionWithSecrets): TrafficPlan | Promise<TrafficPlan>;
}

/**
 * Gives a version the calls that the plan has for it. A new one is first built, and loaded by a candidate. The switch
 * is one write, after which the function is asked until it reports that version.
 */
export async function releaseVersion(
  parts: ServiceParts,
  release: Release,
  obtain: () => Promise<VersionWithSecrets>,
): Promise<void> {
  const { backend } = parts;
  const { settings, before, verifies, signal } = release;
  const { key } = before;
  let version: Version | undefined;
  let revert: (() => Promise<unknown>) | undefined;
  try {
    await numberVersions(backend, before);
    const obtained = await obtain();
    version = obtained.version;
    if (version.state === "deploying") version = await verifyCandidate(backend, release, obtained);
    const plan = await release.plan({ ...obtained, version });
    const goesLive = plan.live.version.name === version.name;
    const triggers = withRouteFor(plan.live.version, settings);
    if (triggers.route !== settings.route) await checkTriggers(parts, key, triggers);
    signal.throwIfAborted();
    release.report({ stage: "switching" });
    const switched = await switchTo(parts, release, plan, version);
    revert = switched.revert;
    // A live version that no longer loads must not keep its successor from being rolled out.
    if (verifies && goesLive && switched.isChanged)
      await backend.awaitActive(version, obtained.secrets, signal);
    await writeTriggers(parts, key, triggers);
    if (settings.noTraffic) await backend.updateVersion(version, { state: "deployed" });
    await auditCancelled(parts, before, plan);
  } catch (error) {
    // If undoing fails too, the version stays in the state `deploying`, and recovery deals with it.
    await undo(parts, release, { revert, version, error }).catch(() => {});
    throw error;
  }
  const after = await backend.read(key);
  const failed = release.keepsFailedCode && codeAttemptOf(after);
  // One that lost its process would be resumed with the settings of its time, and so undo this change.
  if (failed && failed.state === "deploying") await markFailed(backend, failed, say("deploy_cancelled"));
  await pruneVersions(parts, after, { attempts: failed ? [failed] : [] });
  // The deploy has succeeded, however this wait ends.
  if (verifies && before.live && settings.minScale > 0)
    await backend.awaitOldInstances?.(key, signal).catch(() => {});
}

/** `version` is the one that the release is about, which may not serve. */
async function switchTo(
  { backend, history }: ServiceParts,
  release: Release,
  plan: TrafficPlan,
  version: Version,
): ReturnType<Backend["activate"]> {
  const { settings, before } = release;
  const isNew = version.state === "deploying";
  for (const share of plan.shares ?? []) await runAside(backend, share, release);
  // Calls that ended after an earlier function of this name was deleted may be counted under the same number.
  if (plan.rollout && isNew) await history?.forgetVersion(before.key, plan.rollout.version);
  // Only a new version brings a token, so a rollback revives none that was replaced.
  const tokenHash = isNew ? version.tokenHash : before.live?.serving?.tokenHash;
  return backend.activate({
    ...activationOf(plan.live.version, release),
    settings:
      plan.live.version.name === version.name ? settings : withSettingsOf(plan.live.version, settings),
    serving: servingOf(plan, before, settings.canInvoke && tokenHash),
  });
}

/** Runs a version beside the live one, within the function's limits. */
export function runAside(
  backend: Backend,
  { version, secrets }: VersionWithSecrets,
  { settings, before, signal }: Pick<Release, "settings" | "before" | "signal">,
): Promise<void> {
  const { timeoutSec, maxScale, idleTimeoutSec } = settings;
  const own = withSettingsOf(
    version,
    withDefaults({ runtime: "", labels: {}, verify: "auto", timeoutSec, maxScale, idleTimeoutSec }),
  );
  const serving: Serving = { format: 1, version: numberOf(before, version), shares: [] };
  return backend.runAside({ version, settings: own, serving }, secrets, signal);
}

/** Release 0.1.20 stored no numbers. They are written before the first change, which would shift them. */
async function numberVersions(backend: Backend, stored: StoredFunction): Promise<void> {
  for (const version of keptVersions(stored).filter(({ id, number }) => id && !number))
    await backend.updateVersion(version, { number: numberOf(stored, version) });
}

async function verifyCandidate(
  backend: Backend,
  { signal, timeoutMs, verifies, report }: Release,
  { version, secrets }: VersionWithSecrets,
): Promise<Version> {
  if (version.build !== "succeeded") report({ stage: "building" });
  const onWait: WaitListener = (reason) =>
    report(reason ? { stage: "waiting", reason } : { stage: "building" });
  const built = await backend.build(version, secrets, { signal, timeoutMs, onWait });
  if (!verifies) return built;
  report({ stage: "loading" });
  const loadReport = await backend.load(built, secrets, signal);
  await backend.updateVersion(built, { loadReport });
  return { ...built, loadReport };
}

function activationOf(
  version: Version,
  { settings, before: { live } }: Release,
): Omit<Activation, "settings"> {
  const { ttlSec, restartsTtl } = settings;
  // A TTL counts from when it is set, so a deploy that leaves it alone does not prolong it.
  const keepsExpiry = ttlSec === live?.settings.ttlSec && !restartsTtl;
  const expiresAt = ttlSec ? new Date(Date.now() + ttlSec * 1000).toISOString() : undefined;
  return {
    version,
    previous: live?.version?.name === version.name ? live.previous : live?.version?.name,
    expiresAt: ttlSec && keepsExpiry ? live?.expiresAt : expiresAt,
  };
}

interface FailedRelease {
  revert: (() => Promise<unknown>) | undefined;
  version: Version | undefined;
  error: unknown;
}

async function undo(
  parts: ServiceParts,
  { before, signal }: Release,
  { revert, version, error }: FailedRelease,
): Promise<void> {
  const { backend } = parts;
  const attempt = version?.acceptedAt && version.state === "deploying" ? version : undefined;
  // Only a shutdown cancels an attempt this way, and the next process resumes it.
  if (attempt && signal.aborted && !isTimeout(signal.reason)) return;
  if (version) await auditFailure(parts, version, error);
  // The triggers go first, so that the new route never answers with the old access.
  if (revert) await writeTriggers(parts, before.key, before.live?.settings ?? {}).then(revert);
  if (attempt)
    await markFailed(backend, attempt, isProblem(error) ? error.message : say("deploy_failed_on_server"));
  // It is read again, because a write whose answer was lost may still have switched the function.
  await cleanUp(parts, await backend.read(before.key));
}
