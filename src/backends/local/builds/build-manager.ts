import { saveArchive } from "#backends/fission/archives.ts";
import { type Archive, Environments, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { refreshFunctions } from "#backends/fission/package-deploy.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { Tail } from "#backends/local/sandbox/output.ts";
import type { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type Metadata, type ObjectKey } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import { buildStatusOf, withStatus } from "./build-status.ts";
import { runBuild } from "./run-build.ts";

const LONGEST_LOG = 32 * 1024;
const ENVIRONMENT_CHECK_MS = 200;

/** Does for Packages what Fission's webhook and builder manager do. */
export class BuildManager {
  readonly #statuses: ReconcileLoop;
  readonly #builds: ReconcileLoop;
  readonly #running = new Map<string, { of: Metadata; cancellation: AbortController }>();
  readonly #waitingSince = new Map<string, number>();

  constructor(
    private readonly context: EngineContext,
    packages: Informer<Package>,
  ) {
    const { signal, log, limits } = context;
    // Two loops, so that a Package with nothing to build never queues behind builds.
    this.#statuses = new ReconcileLoop((key) => this.#fillStatus(key), {
      name: "package-status",
      concurrency: 1,
      signal,
      log,
    });
    this.#builds = new ReconcileLoop((key) => this.#reconcile(key), {
      name: "build",
      concurrency: limits.builds,
      signal,
      log,
    });
    packages.subscribe((key, { after }) => {
      const running = this.#running.get(formatKey(key));
      if (running && !isSameSpec(running.of, after?.metadata)) running.cancellation.abort();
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
    const log =
      status === "failed" ? "The Package has neither a source nor a deployment archive." : undefined;
    await this.context.store.updateStatus(Packages, withStatus(owner, status, log));
  }

  async #reconcile(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const { store } = this.context;
    const pending = await store.get(Packages, key);
    if (!pending || !needsBuild(pending)) return undefined;
    if (await this.#awaitsEnvironment(pending)) return { againInMs: ENVIRONMENT_CHECK_MS };

    const cancellation = new AbortController();
    this.#running.set(formatKey(key), { of: pending.metadata, cancellation });
    try {
      const owner = await store.updateStatus(Packages, withStatus(pending, "running"));
      await this.#build(owner, AbortSignal.any([cancellation.signal, this.context.signal]));
    } finally {
      this.#running.delete(formatKey(key));
    }
    return undefined;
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
      const bytes = await runBuild(this.context, { owner, output, signal });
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
  return owner?.status?.buildstatus === "pending" || owner?.status?.buildstatus === "running";
}

function isSameSpec(one: Metadata, other: Metadata | undefined): boolean {
  return one.uid === other?.uid && one.generation === other?.generation;
}
