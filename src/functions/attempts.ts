// A deploy whose caller was answered when its build began is an attempt. It must not vanish unnoticed: it
// is resumed if it loses its process, and kept with its cause if it fails, until another deploy succeeds.
import { isReady } from "#backends/fission/builds.ts";
import { packageNameOf } from "#backends/fission/function-object.ts";
import { type FissionFunction, Functions, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { intentOf, isDeploying, packagesOf } from "#backends/fission/version.ts";
import { annotations, expiryOf, isCandidate, labels } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { isProblem } from "#support/problem.ts";

const LONGEST_FAILURE = 32 * 1024;

export function failureOf(pkg: Package): string | undefined {
  return pkg.metadata.annotations?.[annotations.failure];
}

/** The newest attempt among a function's Packages that has not become its live version. */
export function attemptAmong(
  packages: readonly Package[],
  live: FissionFunction | undefined,
): Package | undefined {
  // A deploy that has switched is later than any other, even before it has cleared those away.
  if (live && packages.some((pkg) => pkg.metadata.name === packageNameOf(live) && isDeploying(pkg)))
    return undefined;
  const acceptedAt = (pkg: Package): number => intentOf(pkg)?.acceptedAt ?? 0;
  return packages
    .filter((pkg) => acceptedAt(pkg) > 0 && (isDeploying(pkg) || failureOf(pkg) !== undefined))
    .filter((pkg) => (live ? pkg.metadata.name !== packageNameOf(live) : expiryOfAttempt(pkg) > Date.now()))
    .sort((a, b) => acceptedAt(b) - acceptedAt(a))[0];
}

export function expiryOfAttempt(pkg: Package): number {
  const intent = intentOf(pkg);
  return intent?.acceptedAt && intent.settings.ttlSec
    ? intent.acceptedAt + intent.settings.ttlSec * 1000
    : Number.POSITIVE_INFINITY;
}

export async function markFailed(store: ObjectStore, key: ObjectKey, cause: string): Promise<void> {
  await modify(store, Packages, key, ({ metadata }) => {
    metadata.annotations = { [annotations.failure]: cause.slice(-LONGEST_FAILURE), ...metadata.annotations };
    metadata.labels = { ...metadata.labels, [labels.failed]: "true" };
    delete metadata.labels[labels.deploying];
  }).catch((error) => {
    if (!isProblem(error, "not_found")) throw error;
  });
}

/** Lets a failed attempt be resumed, with its build as it stands. The function's lock must be held. */
export async function reopenAttempt(store: ObjectStore, key: ObjectKey): Promise<void> {
  await modify(store, Packages, key, ({ metadata }) => {
    delete metadata.annotations?.[annotations.failure];
    metadata.labels = { ...metadata.labels, [labels.deploying]: "true" };
    delete metadata.labels[labels.failed];
  });
}

/** Ends an attempt that is still building, on whichever replica, so that nobody waits for its lock. */
export async function cancelAttempt(store: ObjectStore, key: ObjectKey): Promise<void> {
  const attempt = attemptAmong(await packagesOf(store, key), undefined);
  if (attempt && isDeploying(attempt) && !isReady(attempt)) {
    await markFailed(store, attempt.metadata, "The build was cancelled by a later change.");
  }
}

/** The names that count towards a tenant's limit: its functions, and those on their way or failed. */
export async function functionNamesIn(store: ObjectStore, namespace: string): Promise<Set<string>> {
  const [functions, ...staged] = await Promise.all([
    store.list(Functions, { namespace }),
    store.list(Packages, { namespace, labels: { [labels.deploying]: "true" } }),
    store.list(Packages, { namespace, labels: { [labels.failed]: "true" } }),
  ]);
  const packages = staged.flatMap(({ items }) => items).filter((pkg) => expiryOfAttempt(pkg) > Date.now());
  return new Set([
    ...functions.items
      .filter((fn) => !isCandidate(fn) && expiryOf(fn) > Date.now())
      .map(({ metadata }) => metadata.name),
    ...packages.flatMap(({ metadata }) => metadata.labels?.[labels.function] ?? []),
  ]);
}
