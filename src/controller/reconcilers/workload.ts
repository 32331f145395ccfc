import { owns } from "#controller/declarations.ts";
import { editedStatusOf, loadStatusOf } from "#controller/load-status.ts";
import { isObserved, isSuperseded, type Workload } from "#controller/objects.ts";
import type { Entry } from "#controller/resource-cache.ts";
import { ownPathOf } from "#controller/routes.ts";
import { isGone, type StoredFunction } from "#functions/backend.ts";
import { isEditedElsewhere } from "#functions/declarations.ts";
import { describe, trafficOf } from "#functions/description.ts";
import type { Kind } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { isProblem } from "#support/problem.ts";
import { type Context, type Next, RESYNC, type Reconciler } from "./context.ts";
import { readFunction, tryDeploy, withdraw } from "./deploy.ts";
import { report } from "./lifecycle.ts";

type Status = NonNullable<Workload["status"]>;

/** Functions and Services: Pending until there is code, then Building, then Ready or Failed. */
export class WorkloadReconciler implements Reconciler<Workload> {
  constructor(
    private readonly context: Context,
    private readonly kind: Kind<Workload>,
  ) {}

  async apply(workload: Workload, signal: AbortSignal): Promise<Next> {
    const { record } = this.context;
    const { generation } = workload.metadata;
    const { stored, resting } = await this.#observe(workload);
    if (resting) {
      if (resting.rollout && resting.phase === "Failed")
        record(this.kind, workload, { reason: "Failed", message: resting.rollout.message, isWarning: true });
      await this.#report(workload, resting);
      return RESYNC;
    }

    const replacedEdition = replacedEditionIn(workload, stored);
    if (!isObserved(workload) || workload.status?.phase !== "Building") {
      await this.#report(workload, {
        phase: "Building",
        message: undefined,
        rollout: undefined,
        replacedEdition,
      });
      record(this.kind, workload, {
        reason: "Building",
        message: say("deploying_generation", { generation }),
      });
    }
    const showWait = (message?: string): Promise<void> =>
      this.#report(workload, { phase: "Building", message });
    const result = await tryDeploy(this.context, this.#entryOf(workload), signal, showWait).catch(
      async (error) => {
        if (isProblem(error))
          await this.#report(workload, {
            phase: "Building",
            message: say("will_try_again", { cause: error.message }),
          });
        throw error;
      },
    );
    if ("failure" in result) {
      await this.#report(workload, { phase: "Failed", message: result.failure, rollout: undefined });
      record(this.kind, workload, { reason: "Failed", message: result.failure, isWarning: true });
      return undefined;
    }
    const { description, image } = result;
    const rollout = description.rolloutStatus;
    // The server takes the rollout through its steps, and each of them brings another pass.
    if (rollout?.state === "running") {
      await this.#report(workload, { phase: "Building", message: rollout.message, rollout });
      return RESYNC;
    }
    await this.#report(workload, {
      phase: "Ready",
      message: undefined,
      image,
      version: description.version,
      rollout,
      ...loadStatusOf(description),
      lastBuiltAt: new Date().toISOString(),
    });
    record(this.kind, workload, { reason: "Ready", message: say("generation_serving", { generation }) });
    return RESYNC;
  }

  cleanUp(workload: Workload): Promise<void> {
    return withdraw(this.context, this.#entryOf(workload));
  }

  /** Another door's change can make a Ready function look broken while it is under way. A repair would undo it. */
  async #observe(workload: Workload): Promise<{ stored: StoredFunction; resting?: Status }> {
    const stored = await readFunction(this.context, this.#entryOf(workload));
    const resting = await this.#restingStatus(workload, stored);
    if (resting || !isObserved(workload) || workload.status?.phase !== "Ready") return { stored, resting };
    const whole = await this.context.functions.readBetweenChanges(stored.key);
    return { stored: whole, resting: await this.#restingStatus(workload, whole) };
  }

  /** The status, if there is nothing to deploy. */
  async #restingStatus(workload: Workload, stored: StoredFunction): Promise<Status | undefined> {
    const { live } = stored;
    // As with Terraform, a change through another door stands until the object's own next change.
    if (live && isSuperseded(workload, live.settings.edition)) return editedStatusOf(stored, live);
    if (!workload.spec.archive)
      return {
        phase: "Pending",
        message: say("no_code_uploaded_yet"),
        replacedEdition: replacedEditionIn(workload, stored),
      };
    const phase = isObserved(workload) ? workload.status?.phase : undefined;
    // Only a change of the spec tries a failed deploy again.
    if (phase === "Failed") return { phase };
    const rollingOut = phase === "Building" && rolloutStatusOf(workload, stored);
    if (rollingOut) return rollingOut;
    // The server is about to delete the object of a function that has expired.
    if (live && isGone(live) && owns(workload, stored)) return { phase: phase ?? "Building" };
    return phase === "Ready" && owns(workload, stored) ? this.#servingStatus(workload, stored) : undefined;
  }

  /** The status, if the function still is what the object asked for. */
  async #servingStatus({ spec, metadata }: Workload, stored: StoredFunction): Promise<Status | undefined> {
    const described = await describe(this.context, stored);
    const serves =
      described?.status === "succeeded" &&
      described.edition === String(metadata.generation) &&
      described.maxScale === spec.replicas &&
      (spec.rollbackTo !== undefined || described.code?.hash === spec.archive?.hash);
    // An image that was built again has another digest.
    return serves
      ? { phase: "Ready", version: described.version, image: stored.live?.version?.image }
      : undefined;
  }

  #entryOf(workload: Workload): Entry {
    return { kind: this.kind, object: workload, program: workload.spec };
  }

  #report(workload: Workload, status: Status): Promise<void> {
    const path = ownPathOf(this.kind, workload);
    const url = path && this.context.urlOf(workload.metadata.namespace, path);
    return report(this.context.store, this.kind, workload, { ...status, url });
  }
}

/** The status, if this spec began a rollout that is under way or was undone. */
function rolloutStatusOf(workload: Workload, stored: StoredFunction): Status | undefined {
  const rollout = trafficOf(stored).rolloutStatus;
  const isOurs =
    owns(workload, stored) && stored.live?.settings.edition === String(workload.metadata.generation);
  if (!isOurs || !rollout || rollout.state === "succeeded") return undefined;
  return { phase: rollout.state === "running" ? "Building" : "Failed", message: rollout.message, rollout };
}

function replacedEditionIn(workload: Workload, { live }: StoredFunction): string | undefined {
  const edition = live?.settings.edition;
  return isEditedElsewhere(edition) ? edition : workload.status?.replacedEdition;
}
