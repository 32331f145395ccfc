import { saveArchive } from "#backends/fission/archives.ts";
import { type Archive, Environments, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { refreshFunctions } from "#backends/fission/package-deploy.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { Tail } from "#backends/local/sandbox/output.ts";
import { waitReason } from "#functions/build-wait.ts";
import type { Informer } from "#store/informer.ts";
import { labels } from "#store/labels.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type Metadata, type ObjectKey } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { FairSlots } from "#support/fair-slots.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import { BuildCaches } from "./build-caches.ts";
import { type BuildStatus, buildStatusOf, withStatus } from "./build-status.ts";
import { runBuild } from "./run-build.ts";

const LONGEST_LOG = 32 * 1024;
const ENVIRONMENT_CHECK_MS = 200;

/** Does for Packages what Fission's webhook and builder manager do. */
export class BuildManager {
  readonly #statuses: ReconcileLoop;
  readonly #builds: ReconcileLoop;
  readonly #slots: FairSlots;
  readonly #caches: BuildCaches;
  /** The builds that run, or wait for a slot. */
  readonly #running = new Map<string, { of: Metadata; cancellation: AbortController }>();
  readonly #waitingSince = new Map<string, number>();

  constructor(
    private readonly context: EngineContext,
    packages: Informer<Package>,
  ) {
    const { signal, log, limits } = context;
    this.#slots = new FairSlots(limits.builds);
    this.#caches = new BuildCaches(context, packages);
    this.#statuses = new ReconcileLoop((key) => this.#fillStatus(key), {
      name: "package-status",
      concurrency: 1,
      signal,
      log,
    });
    this.#builds = new ReconcileLoop((key) => this.#reconcile(key), {
      name: "build",
      // The slots decide which of them run.
      concurrency: Number.POSITIVE_INFINITY,
      signal,
      log,
    });
    packages.subscribe((key, { after }) => {
      const running = this.#running.get(formatKey(key));
      if (running && (!isSameSpec(running.of, after?.metadata) || isAbandoned(after)))
        running.cancellation.abort();
      this.#waitingSince.delete(formatKey(key));
      if (after && !after.status?.buildstatus) this.#statuses.enqueue(key);
      else if (needsBuild(after)) this.#builds.enqueue(key);
    });
  }

  async idle(): Promise<void> {
    await Promise.all([this.#statuses.idle(), this.#builds.idle()]);
  }

  async #fillStatus(key: ObjectKey): Promise<undefined> {
    const owner = await this.context.store.get(Packages, key);
    if (!owner || owner.status?.buildstatus) return;
    const status = buildStatusOf(owner);
    const log = status === "failed" ? say("package_without_archive") : undefined;
    await this.context.store.updateStatus(Packages, withStatus(owner, status, log));
  }

  async #reconcile(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const { store, limits } = this.context;
    const pending = await store.get(Packages, key);
    if (!pending || !needsBuild(pending)) return undefined;
    if (isAbandoned(pending)) {
      await this.#mark(pending, "failed", say("build_stopped"));
      return undefined;
    }
    if (await this.#awaitsEnvironment(pending)) return { againInMs: ENVIRONMENT_CHECK_MS };

    const cancellation = new AbortController();
    this.#running.set(formatKey(key), { of: pending.metadata, cancellation });
    const signal = AbortSignal.any([cancellation.signal, this.context.signal]);
    try {
      const start = async (): Promise<void> => {
        const owner = await this.#mark(pending, "running");
        if (owner) await this.#build(owner, signal);
      };
      const onWait = (): Promise<unknown> => this.#mark(pending, "pending", waitReason(limits.builds));
      await this.#slots.run(key.namespace, start, { signal, onWait });
    } catch (error) {
      // The change that cancelled it has queued the next pass.
      if (!signal.aborted) throw error;
    } finally {
      this.#running.delete(formatKey(key));
    }
    return undefined;
  }

  /** Resolves to the Package, or to nothing if this build is no longer wanted. */
  #mark({ metadata }: Package, status: BuildStatus, log?: string): Promise<Package | undefined> {
    const { store } = this.context;
    return retryOnConflict(async () => {
      const current = await store.get(Packages, metadata);
      if (!current || !needsBuild(current) || !isSameSpec(metadata, current.metadata)) return undefined;
      return store.updateStatus(Packages, withStatus(current, status, log));
    });
  }

  /** One apply may write a Package before its Environment. */
  async #awaitsEnvironment({ metadata, spec }: Package): Promise<boolean> {
    if (await this.context.store.get(Environments, spec.environment)) return false;
    const since = this.#waitingSince.get(formatKey(metadata)) ?? performance.now();
    this.#waitingSince.set(formatKey(metadata), since);
    return performance.now() - since < this.context.limits.environmentWaitMs;
  }

  async #build(owner: Package, signal: AbortSignal): Promise<void> {
    const { archives, log } = this.context;
    const output = new Tail(LONGEST_LOG);
    let deployment: Archive | undefined;
    try {
      const bytes = await runBuild(this.context, { owner, output, signal, caches: this.#caches });
      signal.throwIfAborted();
      deployment = await saveArchive(archives, owner.metadata.namespace, bytes);
    } catch (err) {
      if (signal.aborted) return;
      if (!isProblem(err)) log.error({ err, package: formatKey(owner.metadata) }, "Could not run a build");
      output.add(messageOf(err));
    }
    const isRecorded = await this.#record(owner, deployment, output.toString());
    // Updating the Functions' package reference restarts the processes that run the previous build.
    if (isRecorded && deployment) await refreshFunctions(this.context.store, owner);
  }

  /** Stores the build's result, unless the Package has changed since. Returns whether it was stored. */
  #record(built: Package, deployment: Archive | undefined, buildlog: string): Promise<boolean> {
    const { store } = this.context;
    return retryOnConflict(async () => {
      const current = await store.get(Packages, built.metadata);
      if (current?.status?.buildstatus !== "running" || !isSameSpec(built.metadata, current.metadata))
        return false;
      if (deployment) current.spec.deployment = deployment;
      await store.update(Packages, withStatus(current, deployment ? "succeeded" : "failed", buildlog));
      return true;
    });
  }
}

/** A Package is never reconciled concurrently, so `running` means that its build was interrupted. */
function needsBuild(owner: Package | undefined): boolean {
  const status = owner?.status?.buildstatus;
  return status === "pending" || status === "running";
}

/** The build of a deploy that was cancelled, or ran out of time, must not keep the next one from its slot. */
function isAbandoned(owner: Package | undefined): boolean {
  return owner?.metadata.labels?.[labels.failed] === "true";
}

function isSameSpec(one: Metadata, other: Metadata | undefined): boolean {
  return one.uid === other?.uid && one.generation === other?.generation;
}
