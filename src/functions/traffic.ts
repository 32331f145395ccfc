// Decides which versions take a function's calls after a change.

import type { Rollout, Serving } from "#invocation/serving.ts";
import type { ObjectStore } from "#store/store.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { LiveFunction, StoredFunction } from "./backend.ts";
import { NO_CALLS } from "./rollout-verdict.ts";
import { keptVersions, numberOf, type StoredSpec, serves, type Version, versionKey } from "./version.ts";
import { type VersionWithSecrets, withSecrets } from "./version-secrets.ts";

/** Each runs on instances of its own. */
export const MOST_SERVING = 4;

export interface TrafficPlan {
  live: VersionWithSecrets;
  shares?: (VersionWithSecrets & { percent: number })[];
  rollout?: Rollout;
}

export class NoSuchVersion extends Problem {}

export function keptVersion(stored: StoredFunction, number: number): Version {
  const kept = stored.live?.isPlain ? [] : keptVersions(stored);
  const found = kept.find((version) => numberOf(stored, version) === number);
  if (found) return found;
  const numbers = kept.map((version) => numberOf(stored, version)).reverse();
  throw new NoSuchVersion(
    "conflict",
    say("no_such_version", { name: stored.key.name, version: number, kept: numbers.join(", ") || "none" }),
  );
}

export async function findVersion(
  store: ObjectStore,
  stored: StoredFunction,
  number: number,
): Promise<VersionWithSecrets> {
  const found = await withSecrets(store, keptVersion(stored, number));
  if (found) return found;
  throw new NoSuchVersion(
    "conflict",
    say("version_secret_deleted", { version: number, name: stored.key.name }),
  );
}

/** The version that a rollback with no number goes to. While calls are split, that is the live one. */
export function versionBefore({ live, versions }: StoredFunction): Version | undefined {
  const isSplit = live?.serving?.shares.some(({ version }) => version !== live.serving?.version);
  return isSplit ? live?.version : versions.find(({ name }) => name === live?.previous);
}

export async function previousVersion(
  store: ObjectStore,
  stored: StoredFunction,
): Promise<VersionWithSecrets> {
  const found = await withSecrets(store, versionBefore(stored));
  if (!found) throw new NoSuchVersion("conflict", say("no_previous_version", { name: stored.key.name }));
  return found;
}

/** The live version stays so if it has a weight. Otherwise the one with the most takes its place. */
export async function planSplit(
  store: ObjectStore,
  stored: StoredFunction,
  weights: Record<string, number>,
): Promise<TrafficPlan> {
  const named = await Array.fromAsync(Object.entries(weights), async ([number, percent]) => ({
    ...(await findVersion(store, stored, Number(number))),
    percent,
  }));
  const weighted = named.filter(({ percent }) => percent > 0).sort((a, b) => b.percent - a.percent);
  const live = weighted.find(({ version }) => version.name === stored.live?.version?.name) ?? weighted[0];
  if (!live) throw new Problem("bad_request", aboutField("weights", say("weights_not_100")));
  return { live, shares: weighted.filter((it) => it !== live) };
}

/** What a deploy does with the version that it has made, or found to be there already. */
export async function planDeploy(
  store: ObjectStore,
  { before, settings }: { before: StoredFunction; settings: StoredSpec },
  deployed: VersionWithSecrets,
): Promise<TrafficPlan> {
  const { live } = before;
  const { rollout: policy, noTraffic, maxScale, timeoutSec } = settings;
  const running = runningRollout(live);
  const version = numberOf(before, deployed.version);
  const leavesTraffic =
    noTraffic || running?.version === version || deployed.version.name === live?.version?.name;
  const current = (leavesTraffic || policy) && (await withSecrets(store, live?.version));
  if (!current || !(live?.isIntact || noTraffic)) return { live: deployed };
  if (leavesTraffic) {
    const shares = await Array.fromAsync(live?.serving?.shares ?? [], async ({ version, percent }) => ({
      ...(await findVersion(store, before, version)),
      percent,
    }));
    return { live: current, shares, rollout: running && { ...running, timeoutSec } };
  }
  if (!policy || maxScale === 0) return { live: deployed };
  return {
    live: current,
    shares: [{ ...deployed, percent: policy.steps[0] ?? 100 }],
    rollout: { version, state: "running", policy, step: 0, timeoutSec, counts: NO_CALLS },
  };
}

export function runningRollout(live: LiveFunction | undefined): Rollout | undefined {
  const rollout = live?.serving?.rollout;
  return rollout?.state === "running" ? rollout : undefined;
}

export function servingOf(
  { live, shares = [], rollout }: TrafficPlan,
  before: StoredFunction,
  tokenHash: string | undefined,
): Serving {
  const version = numberOf(before, live.version);
  const earlier = before.live?.serving;
  const ended =
    earlier?.rollout?.state === "succeeded" && earlier.rollout.version === version
      ? earlier.rollout
      : undefined;
  return withShares(
    {
      ...earlier,
      format: 1,
      version,
      shares: earlier?.shares ?? [],
      rollout: rollout ?? ended,
      tokenHash,
    },
    shares.map(({ version, percent }) => ({
      version: numberOf(before, version),
      percent,
      workload: versionKey(before.key, version.id).name,
    })),
    before.live?.settings.timeoutSec ?? 0,
  );
}

/** Time for every replica to learn of a change. */
const PROPAGATION_MS = 5000;

/** When the calls that have begun by now will have ended. */
export function drainEnd(timeoutSec: number): number {
  return Date.now() + timeoutSec * 1000 + PROPAGATION_MS;
}

/** The record with other shares. A version that loses its share gets the time to finish its calls. */
export function withShares(serving: Serving, shares: Serving["shares"], timeoutSec: number): Serving {
  const hasLoser = serving.shares.some(({ version }) => !shares.some((it) => it.version === version));
  return {
    ...serving,
    shares,
    drainsUntil: hasLoser ? Math.max(drainEnd(timeoutSec), serving.drainsUntil ?? 0) : serving.drainsUntil,
  };
}

/** Whether a version that runs aside will still do so when a call that begins now ends. */
export function staysAside(live: LiveFunction | undefined, version: Version): boolean {
  return (
    serves(live, version) || (live?.serving?.drainsUntil ?? 0) >= drainEnd(live?.settings.timeoutSec ?? 0)
  );
}

/** Those of these versions that must go on running beside the live one. */
export function neededAside(live: LiveFunction | undefined, versions: Version[]): Version[] {
  const { shares = [], drainsUntil = 0 } = live?.serving ?? {};
  return versions.filter(
    ({ number }) => drainsUntil > Date.now() || shares.some(({ version }) => version === number),
  );
}
