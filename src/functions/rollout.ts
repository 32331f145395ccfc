import { awaitBuild, isReady } from "#backends/fission/builds.ts";
import type { DeployTarget, Prober } from "#backends/fission/deploy-target.ts";
import { candidateFor, liveFunctionFor } from "#backends/fission/function-object.ts";
import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import { awaitVersion } from "#backends/fission/probe.ts";
import { deleteFunction, pruneVersions } from "#backends/fission/prune.ts";
import { checkTriggers, writeTriggers } from "#backends/fission/triggers.ts";
import { isDeploying, type OuterSettings, type Version } from "#backends/fission/version.ts";
import { isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { ensure, modify, retryOnConflict } from "#store/writes.ts";
import { isProblem, isTimeout, Problem } from "#support/problem.ts";
import { markFailed } from "./attempts.ts";
import type { DeployRequest } from "./deploy-request.ts";
import { recordLoadReport, withRouteFor } from "./load-report.ts";
import { abandon } from "./recovery.ts";

export interface Rollout extends Pick<DeployRequest, "key" | "signal" | "report"> {
  settings: OuterSettings;
  /** The live Function as it is now, and as it is to be again if this fails. */
  before: FissionFunction | undefined;
  prober: Prober | undefined;
}

/**
 * Makes a version the live one. A new one is first built, and loaded by a candidate Function. The switch is
 * one write, after which the live Function is asked until it reports that version.
 */
export async function rollOut(
  site: DeployTarget,
  rollout: Rollout,
  obtain: () => Promise<Version>,
): Promise<FissionFunction> {
  const { key, settings, before, prober, signal } = rollout;
  let version: Version | undefined;
  let live = before;
  try {
    version = await obtain();
    if (isDeploying(version.pkg)) version = await verifyCandidate(site, rollout, version);
    const triggers = withRouteFor(version.pkg, settings);
    if (triggers.route !== settings.route) await checkTriggers(site, key, triggers);
    signal.throwIfAborted();
    rollout.report({ stage: "switching" });
    live = await switchTo(site, rollout, version);
    const changed = live.metadata.resourceVersion !== before?.metadata.resourceVersion;
    if (prober && changed) await awaitVersion(prober, { fn: key, target: key, version }, signal);
    await writeTriggers(site, key, triggers);
  } catch (error) {
    // If undoing fails too, the version stays marked as deploying, and recovery takes it from there.
    await undo(site, rollout, { live, version, error }).catch(() => {});
    throw error;
  }
  await pruneVersions(site, key, { live, keepAttempt: false });
  // The deploy has succeeded, however this wait ends.
  if (prober && before && settings.minScale > 0) await site.awaitOldPods?.(key, signal).catch(() => {});
  return live;
}

async function verifyCandidate(
  site: DeployTarget,
  { key, signal, prober, report }: Rollout,
  version: Version,
): Promise<Version> {
  const { store } = site;
  if (!isReady(version.pkg)) report({ stage: "building" });
  await awaitBuild(store, version.pkg, signal);
  if (!prober) return version;
  report({ stage: "loading" });
  const { metadata } = await ensure(store, Functions, candidateFor(key, version));
  const loaded = await awaitVersion(prober, { fn: key, target: metadata, version }, signal);
  await deleteFunction(site, metadata);
  return { ...version, pkg: await recordLoadReport(store, version.pkg, loaded) };
}

function switchTo(
  { store, prefixing }: DeployTarget,
  { key, settings }: Rollout,
  version: Version,
): Promise<FissionFunction> {
  return retryOnConflict(async () => {
    const current = await store.get(Functions, key);
    if (current && !isSimple(current)) throw nameTaken(key);
    const wanted = liveFunctionFor({ key, version, settings, prefixing }, current);
    return current ? store.update(Functions, wanted) : store.create(Functions, wanted);
  });
}

interface FailedRollout {
  live: FissionFunction | undefined;
  version: Version | undefined;
  error: unknown;
}

async function undo(
  site: DeployTarget,
  { key, before, signal }: Rollout,
  { live, version, error }: FailedRollout,
): Promise<void> {
  const { store } = site;
  const attempt = version?.intent.acceptedAt && isDeploying(version.pkg) ? version.pkg : undefined;
  // Only a shutdown cancels an attempt this way, and the next process resumes it.
  if (attempt && signal.aborted && !isTimeout(signal.reason)) return;

  if (live && live !== before) await switchBack(site, live, before);
  if (attempt)
    await markFailed(
      store,
      attempt.metadata,
      isProblem(error) ? error.message : "The deploy failed on the server.",
    );
  // Read again: a write whose answer was lost may still have switched the function.
  const now = await store.get(Functions, key);
  await (now && isSimple(now)
    ? pruneVersions(site, key, { live: now, keepAttempt: true })
    : abandon(site, key));
}

async function switchBack(
  site: DeployTarget,
  { metadata }: FissionFunction,
  before: FissionFunction | undefined,
): Promise<unknown> {
  if (!before) return deleteFunction(site, metadata);
  return modify(site.store, Functions, metadata, (fn) => {
    fn.spec = before.spec;
    fn.metadata.labels = before.metadata.labels;
    fn.metadata.annotations = before.metadata.annotations;
  });
}

export function nameTaken(key: ObjectKey): Problem {
  return new Problem(
    "already_exists",
    `The function ${formatKey(key)} already exists. Choose another name, or import it.`,
  );
}
