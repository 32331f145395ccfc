import { loadStatusOf } from "#controller/load-status.ts";
import { isObserved, SlessServices, type Workload } from "#controller/objects.ts";
import type { Kind } from "#store/store.ts";
import { isProblem } from "#support/problem.ts";
import { type Context, type Next, RESYNC, type Reconciler } from "./context.ts";
import { report } from "./lifecycle.ts";
import { releaseOf, tryDeploy, withdraw } from "./release.ts";

/** Functions and Services: Pending until there is code, then Building, then Ready or Failed. */
export class WorkloadReconciler implements Reconciler<Workload> {
  constructor(
    private readonly context: Context,
    private readonly kind: Kind<Workload>,
  ) {}

  async apply(workload: Workload, signal: AbortSignal): Promise<Next> {
    const { driver, record } = this.context;
    const { spec } = workload;
    if (!spec.archive) {
      await this.#report(workload, { phase: "Pending", message: "No code has been uploaded yet." });
      return undefined;
    }
    const min = this.kind === SlessServices ? Math.min(1, spec.replicas) : 0;
    const release = releaseOf(this.context, workload, spec, { min, max: spec.replicas });
    const phase = isObserved(workload) ? workload.status?.phase : undefined;
    // Only a change of the spec tries a failed deploy again.
    if (phase === "Failed") return undefined;
    if (phase === "Ready" && (await driver.serves(release))) {
      await this.#report(workload, { phase });
      return RESYNC;
    }

    if (phase !== "Building") {
      await this.#report(workload, { phase: "Building", message: undefined });
      record(this.kind, workload, {
        reason: "Building",
        message: `Deploying generation ${release.generation}.`,
      });
    }
    const result = await tryDeploy(this.context, release, signal).catch(async (error) => {
      if (isProblem(error))
        await this.#report(workload, { phase: "Building", message: `Will try again: ${error.message}` });
      throw error;
    });
    if ("failure" in result) {
      await this.#report(workload, { phase: "Failed", message: result.failure });
      record(this.kind, workload, { reason: "Failed", message: result.failure, isWarning: true });
      return undefined;
    }
    await this.#report(workload, {
      phase: "Ready",
      message: undefined,
      image: result.image,
      ...loadStatusOf(result),
      lastBuiltAt: new Date().toISOString(),
    });
    record(this.kind, workload, { reason: "Ready", message: `Generation ${release.generation} is serving.` });
    return RESYNC;
  }

  cleanUp(workload: Workload): Promise<void> {
    return withdraw(this.context, this.kind, workload);
  }

  #report(workload: Workload, status: NonNullable<Workload["status"]>): Promise<void> {
    const url = this.kind === SlessServices ? this.context.urlOf(workload.metadata) : undefined;
    return report(this.context.store, this.kind, workload, { ...status, url });
  }
}
