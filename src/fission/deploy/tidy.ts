import { annotations, labels } from "#fission/marks.ts";
import {
  type FissionFunction,
  Functions,
  HttpTriggers,
  type Package,
  Packages,
} from "#fission/objects/kinds.ts";
import { Secrets } from "#objects/core-kinds.ts";
import type { ObjectKey } from "#objects/store.ts";
import { modify } from "#objects/writes.ts";
import { releaseEnvironment } from "./environments.ts";
import { packageNameOf } from "./function-object.ts";
import type { Site } from "./site.ts";
import { writeTriggers } from "./triggers.ts";
import { intentOf, isDeploying, packagesOf, partOf, versionKey } from "./version.ts";

/** Removes every version but the live one and the one before it, and marks the live one's deploy as done. */
export async function tidyVersions(
  site: Site,
  key: ObjectKey,
  live: FissionFunction | undefined,
): Promise<void> {
  const liveName = live && packageNameOf(live);
  const kept = [liveName, live?.metadata.annotations?.[annotations.previous]];
  const packages = await packagesOf(site.store, key);
  for (const pkg of packages.filter(({ metadata }) => !kept.includes(metadata.name))) {
    await discardVersion(site, key, pkg);
  }
  for (const pkg of packages.filter((pkg) => kept.includes(pkg.metadata.name) && isDeploying(pkg))) {
    await removeCandidate(site, key, pkg);
    await modify(
      site.store,
      Packages,
      pkg.metadata,
      ({ metadata }) => delete metadata.labels?.[labels.deploying],
    );
  }
  const inUse = live?.spec.environment.name;
  for (const name of new Set(packages.map(({ spec }) => spec.environment.name))) {
    if (name !== inUse) await releaseEnvironment(site, { namespace: key.namespace, name });
  }
}

/** Callers lose the function first and its storage last, so that stopping at any point leaves nothing broken. */
export async function removeFunction(
  site: Site,
  key: ObjectKey,
  live: FissionFunction | undefined,
): Promise<void> {
  await writeTriggers(site, key, {});
  if (live) await site.store.delete(Functions, key, { uid: live.metadata.uid });
  await tidyVersions(site, key, undefined);
}

async function removeCandidate({ store }: Site, key: ObjectKey, pkg: Package): Promise<void> {
  const intent = intentOf(pkg);
  if (intent) await store.delete(Functions, versionKey(key, intent.id));
  const probes = { namespace: key.namespace, labels: { ...partOf(key), [labels.candidate]: "true" } };
  for (const { metadata } of (await store.list(HttpTriggers, probes)).items)
    await store.delete(HttpTriggers, metadata);
}

async function discardVersion(site: Site, key: ObjectKey, pkg: Package): Promise<void> {
  const intent = intentOf(pkg);
  if (isDeploying(pkg)) await removeCandidate(site, key, pkg);
  if (intent) await site.store.delete(Secrets, versionKey(key, intent.id));
  await site.store.delete(Packages, pkg.metadata);
}
