import type { Outcome, Run } from "#controller/driver.ts";
import { loadStatusOf } from "#controller/load-status.ts";
import {
  type FunctionJob,
  FunctionJobs,
  isObserved,
  SlessFunctions,
  SlessServices,
} from "#controller/objects.ts";
import { withoutSecrets } from "#support/quoting.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Context, Next, Reconciler } from "./context.ts";
import { report } from "./lifecycle.ts";
import { releaseOf, tryDeploy, withdraw } from "./release.ts";

type Status = NonNullable<FunctionJob["status"]>;

const POLL: Next = { againInMs: 10_000 };

const LOST: Outcome = {
  succeeded: false,
  message:
    "The run was cut off by a restart, and may have done part of its work. Raise run_id to run it again.",
};

/** A run is put on record before it starts, and one that is on record is never started again. */
export class JobReconciler implements Reconciler<FunctionJob> {
  constructor(private readonly context: Context) {}

  async apply(job: FunctionJob, signal: AbortSignal): Promise<Next> {
    if (job.status?.runId && !job.status.outcome) {
      const state = await this.context.driver.inspectRun(runOf(job, job.status.runId));
      if (state === "running") return POLL;
      await this.#finish(job, state === "lost" ? LOST : state);
    }
    if (job.spec.runId <= (job.status?.runId ?? 0)) {
      await this.#report(job, restingStatus(job));
      return undefined;
    }
    // Whoever was told that it failed must not find that it ran later, unasked.
    if (isObserved(job) && job.status?.phase === "Failed") return undefined;
    const notReady = job.spec.program ? await this.#deploy(job, signal) : await this.#awaitFunction(job);
    if (notReady) {
      await this.#report(job, notReady);
      return undefined;
    }
    signal.throwIfAborted();
    await this.#start(job);
    return POLL;
  }

  cleanUp(job: FunctionJob): Promise<void> {
    return withdraw(this.context, FunctionJobs, job);
  }

  async #deploy(job: FunctionJob, signal: AbortSignal): Promise<Status | undefined> {
    const { program, timeoutSec } = job.spec;
    if (!program?.archive) return { phase: "Pending", message: "No code has been uploaded yet." };
    await this.#report(job, { phase: "Pending", message: "Its code is being deployed." });
    const release = releaseOf(this.context, job, { ...program, timeoutSec }, { min: 0, max: 1 });
    const result = await tryDeploy(this.context, release, signal);
    if ("failure" in result) return { phase: "Failed", message: result.failure };
    await this.#report(job, { phase: "Pending", ...loadStatusOf(result) });
    return undefined;
  }

  /** From the store: a mirror that lagged would have the job run the code before the change that it is for. */
  async #awaitFunction({ metadata: { namespace }, spec }: FunctionJob): Promise<Status | undefined> {
    const { store } = this.context;
    const name = spec.functionRef;
    if (!name) return { phase: "Failed", message: "It has neither a function nor code of its own." };
    const fn =
      (await store.get(SlessFunctions, { namespace, name })) ??
      (await store.get(SlessServices, { namespace, name }));
    if (!fn) return { phase: "Pending", message: `There is no Function or Service named ${name} yet.` };
    if (fn.spec.replicas === 0)
      return { phase: "Failed", message: `${name} is switched off: its replicas are 0.` };
    const { phase, message } = (isObserved(fn) && fn.status) || {};
    if (phase === "Failed") return { phase, message: `${name} did not deploy. ${message}` };
    return phase === "Ready" ? undefined : { phase: "Pending", message: `Waiting for ${name} to be Ready.` };
  }

  async #start(job: FunctionJob): Promise<void> {
    const { runId } = job.spec;
    const run = runOf(job, runId);
    const fresh = { message: undefined, outcome: undefined, completionTime: undefined };
    await this.#report(job, {
      ...fresh,
      phase: "Running",
      runId,
      jobName: run.key.name,
      startTime: new Date().toISOString(),
    });
    this.context.record(FunctionJobs, job, { reason: "Started", message: `Run ${runId} has started.` });
    await this.context.driver.startRun(run);
  }

  async #finish(job: FunctionJob, { succeeded, message }: Outcome): Promise<void> {
    const outcome = { succeeded, message: succeeded ? message : await this.#withoutSecrets(job, message) };
    const ended = { ...job, status: { phase: "Running", ...job.status, outcome } } satisfies FunctionJob;
    // If a higher run id came meanwhile, nobody may take this outcome for that run's.
    const now: Status =
      job.spec.runId > (job.status?.runId ?? 0) ? { phase: "Pending" } : restingStatus(ended);
    await this.#report(job, { ...now, outcome, completionTime: new Date().toISOString() });
    const reason = succeeded ? "Succeeded" : "Failed";
    this.context.record(FunctionJobs, job, {
      reason,
      message: `Run ${job.status?.runId} has ended.`,
      isWarning: !succeeded,
    });
  }

  /** A driver's error often quotes its connection string, and the message ends up in Terraform's state. */
  async #withoutSecrets(
    { metadata: { namespace, name }, spec }: FunctionJob,
    message: string,
  ): Promise<string> {
    const { cache, codeAndSecrets } = this.context;
    const program = spec.program ?? cache.find({ namespace, name: spec.functionRef ?? name })?.program;
    const secrets =
      program && (await codeAndSecrets.secrets(namespace, program.secretEnv).catch(() => undefined));
    return withoutSecrets(message, Object.values(secrets ?? {}));
  }

  #report(job: FunctionJob, status: Status): Promise<void> {
    return report(this.context.store, FunctionJobs, job, status);
  }
}

function restingStatus({ spec, status }: FunctionJob): Status {
  if (spec.runId === 0 || !status?.outcome) return { phase: "Skipped", message: undefined };
  return { phase: status.outcome.succeeded ? "Succeeded" : "Failed", message: status.outcome.message };
}

function runOf({ metadata: { namespace, name, uid = "" }, spec }: FunctionJob, runId: number): Run {
  return {
    key: { namespace, name: `${name}-${sha256Hex(`${uid}/${runId}`).slice(0, 10)}` },
    owner: { namespace, name, uid },
    function: spec.program ? name : (spec.functionRef ?? name),
    eventJson: spec.eventJson,
    timeoutSec: spec.timeoutSec,
  };
}
