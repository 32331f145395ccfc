import {
  type FissionFunction,
  Functions,
  HttpTriggers,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { attemptAmong } from "#functions/attempts.ts";
import { Secrets } from "#store/core-kinds.ts";
import { annotations, labels } from "#store/labels.ts";
import type { Kind, Labels, Metadata, ObjectKey } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { releaseEnvironment } from "./environments.ts";
import { packageNameOf } from "./function-object.ts";
import { discardSeal } from "./sealed-variables.ts";
import { writeTriggers } from "./triggers.ts";
import { buildSecretKey, intentOf, isDeploying, packagesOf, partOf, versionKey } from "./version.ts";

/**
 * Removes all that a function has but its live version, the one before it, and perhaps its latest attempt.
 * Packages go last, and the mark of a deploy in progress after them, since those are what recovery finds.
 */
export async function pruneVersions(
  site: DeployTarget,
  key: ObjectKey,
  { live, keepAttempt }: { live: FissionFunction | undefined; keepAttempt: boolean },
): Promise<void> {
  const { store } = site;
  const packages = await packagesOf(store, key);
  const versions = [live && packageNameOf(live), live?.metadata.annotations?.[annotations.previous]];
  const attempt = keepAttempt ? attemptAmong(packages, live) : undefined;
  const isKept = (pkg: Package): boolean => pkg === attempt || versions.includes(pkg.metadata.name);

  const sweep = async (kind: Kind, marks: Labels, spared: string[] = []): Promise<void> => {
    const { items } = await store.list(kind, {
      namespace: key.namespace,
      labels: { ...partOf(key), ...marks },
    });
    for (const { metadata } of items.filter(({ metadata }) => !spared.includes(metadata.name))) {
      await (kind === Functions ? deleteFunction(site, metadata) : store.delete(kind, metadata));
    }
  };
  const keptSecrets = packages
    .filter(isKept)
    .map((pkg) => intentOf(pkg)?.id ?? "")
    .flatMap((id) => [versionKey(key, id).name, buildSecretKey(key, id).name]);
  const candidates = { [labels.candidate]: "true" };
  await Promise.all([
    sweep(Functions, candidates),
    sweep(HttpTriggers, candidates),
    sweep(Secrets, {}, keptSecrets),
  ]);

  for (const { metadata } of packages.filter((pkg) => !isKept(pkg))) await store.delete(Packages, metadata);
  for (const name of new Set(packages.map(({ spec }) => spec.environment.name))) {
    if (name !== live?.spec.environment.name)
      await releaseEnvironment(site, { namespace: key.namespace, name });
  }
  for (const pkg of packages.filter(isKept)) await discardSeal(site, pkg);
  for (const pkg of packages.filter((pkg) => isKept(pkg) && pkg !== attempt && isDeploying(pkg))) {
    await modify(store, Packages, pkg.metadata, ({ metadata }) => delete metadata.labels?.[labels.deploying]);
  }
}

/** Callers lose the function first and its storage last, so that stopping at any point leaves nothing broken. */
export async function removeFunction(
  site: DeployTarget,
  key: ObjectKey,
  live: FissionFunction | undefined,
): Promise<void> {
  await writeTriggers(site, key, {});
  if (live) await deleteFunction(site, live.metadata);
  await pruneVersions(site, key, { live: undefined, keepAttempt: false });
}

const FINALIZER_MS = 30_000;

/** Deletes a Function with its pods. Newer Fission holds it back for a moment, and its name with it. */
export async function deleteFunction(
  { store, removePods }: Pick<DeployTarget, "store" | "removePods">,
  metadata: Metadata,
): Promise<void> {
  await store.delete(Functions, metadata, { uid: metadata.uid });
  await removePods?.(metadata);
  await waitUntil(
    async () => (await store.get(Functions, metadata))?.metadata.uid !== metadata.uid,
    FINALIZER_MS,
  );
}
