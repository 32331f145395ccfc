import { type WaitListener, waitReasonIn } from "#functions/build-wait.ts";
import { annotations } from "#store/labels.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { getExisting, initialiseStatus, retryOnConflict } from "#store/writes.ts";
import { backoff, pause } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { isTimeout, Problem } from "#support/problem.ts";
import { holdsCode } from "./archives.ts";
import { type Package, Packages } from "./objects/kinds.ts";

type PackageStatus = NonNullable<Package["status"]>;

/** Whether Fission will load it. */
export function isReady(pkg: Package): boolean {
  return pkg.status?.buildstatus === "succeeded" || pkg.status?.buildstatus === "none";
}

/** The local engine leaves a Package pending until it has a slot, and says so in its log. */
export function waitReasonOf({ status }: Package): string | undefined {
  return status?.buildstatus === "pending" ? waitReasonIn(status.buildlog) : undefined;
}

export function buildFailureOf({ status }: Package): string | undefined {
  return status?.buildstatus === "failed"
    ? `${say("build_failed")}\n\n${status.buildlog?.trim() || say("no_build_log")}`
    : undefined;
}

/** Creates a Package, and starts its build if it has only source. No webhook is counted on for that. */
export async function createPackage(store: ObjectStore, pkg: Package): Promise<Package> {
  const buildstatus = holdsCode(pkg.spec.deployment) ? "none" : "pending";
  const created = await store.create(Packages, { ...pkg, status: { buildstatus } });
  if (created.status?.buildstatus) return created;
  return initialiseStatus(store, Packages, created, ({ status }) =>
    status?.buildstatus ? undefined : { ...status, buildstatus },
  );
}

/** Edits a Package and sets its status: in one write where the cluster allows it, else the spec first. */
export async function rewritePackage(
  store: ObjectStore,
  key: ObjectKey,
  { edit, status }: { edit: (pkg: Package) => void; status: PackageStatus },
): Promise<Package> {
  const withStatus = (pkg: Package): Package => ({ ...pkg, status: { ...pkg.status, ...status } });
  const written = await retryOnConflict(async () => {
    const current = await getExisting(store, Packages, key);
    edit(current);
    return store.update(Packages, withStatus(current));
  });
  if (!(await store.separatesStatus(Packages))) return written;
  return retryOnConflict(async () =>
    store.updateStatus(Packages, withStatus(await getExisting(store, Packages, key))),
  );
}

/** Before v1.25, Fission takes a builder whose image is still being pulled for ready, and then gives up on it. */
const BUILDER_NOT_UP = /^error fetching source package: Post "[^"]*\/fetch": dial tcp/;
const MOST_RESTARTS = 3;
const POLL_MS = 400;
/** Any number of builds may be waiting. */
const WAITING_POLL_MS = 1000;

/** Waits until the Package can be loaded. Fails with the build's log, or with what it was waiting for. */
export async function awaitBuild(
  store: ObjectStore,
  pkg: Package,
  signal: AbortSignal,
  onWait?: WaitListener,
): Promise<Package> {
  let current = pkg;
  let reason: string | undefined;
  for (let polls = 1, restarts = 0; !isReady(current); polls++) {
    if (missedItsBuilder(current) && restarts++ < MOST_RESTARTS) current = await restartBuild(store, current);
    const failure = current.metadata.annotations?.[annotations.failure] ?? buildFailureOf(current);
    if (failure) throw new Problem("build_failed", failure);
    await pause(backoff(polls, 20, reason ? WAITING_POLL_MS : POLL_MS), signal).catch((cause) => {
      throw isTimeout(cause) ? stalled(current) : cause;
    });
    current = await getExisting(store, Packages, pkg.metadata);
    if (waitReasonOf(current) === reason) continue;
    reason = waitReasonOf(current);
    onWait?.(reason);
  }
  return current;
}

function missedItsBuilder({ status }: Package): boolean {
  return status?.buildstatus === "failed" && BUILDER_NOT_UP.test(status.buildlog ?? "");
}

function restartBuild(store: ObjectStore, { metadata }: Package): Promise<Package> {
  return rewritePackage(store, metadata, { edit() {}, status: { buildstatus: "pending", buildlog: "" } });
}

function stalled(pkg: Package): Problem {
  const { metadata, spec, status } = pkg;
  const subject = say("subject_package_build", { key: formatKey(metadata) });
  if (status?.buildstatus === "running") return new Problem("timeout", coded("build_not_ended", { subject }));
  if (waitReasonOf(pkg)) return new Problem("timeout", coded("build_still_waiting", { subject }));
  return new Problem(
    "timeout",
    coded("build_never_started", {
      subject,
      environment: spec.environment.name,
      namespace: metadata.namespace,
    }),
  );
}
