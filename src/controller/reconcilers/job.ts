import { functionOfJob, historyKeyOf, latestRunOf } from "#controller/job-runs.ts";
import { loadStatusOf } from "#controller/load-status.ts";
import {
  type FunctionJob,
  FunctionJobs,
  isObserved,
  isSuperseded,
  SlessFunctions,
  SlessServices,
  type Workload,
} from "#controller/objects.ts";
import { attemptOf, exists } from "#functions/attempts.ts";
import type { StoredFunction } from "#functions/backend.ts";
import { waitReasonIn } from "#functions/build-wait.ts";
import type { Version } from "#functions/version.ts";
import { switchedOff } from "#invocation/dispatcher.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { withoutSecrets } from "#support/quoting.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Outcome, Run } from "#triggers/driver.ts";
import type { Context, Next, Reconciler } from "./context.ts";
import { tryDeploy, withdraw } from "./deploy.ts";
import { report } from "./lifecycle.ts";

type Status = NonNullable<FunctionJob["status"]>;

const POLL: Next = { againInMs: 10_000 };

const LOST: Outcome = {
  succeeded: false,
  message: say("run_cut_off"),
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
    const notReady = await this.#provideFunction(job, signal);
    if (notReady) {
      await this.#report(job, notReady);
      return notReady.phase === "Pending" ? POLL : undefined;
    }
    signal.throwIfAborted();
    await this.#start(job);
    return POLL;
  }

  async cleanUp(job: FunctionJob): Promise<void> {
    const { namespace, name, uid = "" } = job.metadata;
    await this.context.driver.removeRuns({ namespace, name, uid });
    this.#inBackground(job, this.context.jobRuns.forget(historyKeyOf(job)));
    const { program } = job.spec;
    if (program) await withdraw(this.context, { kind: FunctionJobs, object: job, program });
  }

  /** Resolves to the status that says why the run cannot start, if it cannot. */
  async #provideFunction(job: FunctionJob, signal: AbortSignal): Promise<Status | undefined> {
    // Whoever was told that it failed must not find that it ran later, unasked.
    if (isObserved(job) && job.status?.phase === "Failed") return job.status;
    const { program, functionRef } = job.spec;
    if (!program)
      return functionRef
        ? this.#awaitFunction({ namespace: job.metadata.namespace, name: functionRef })
        : { phase: "Failed", message: say("job_without_code") };
    if (!program.archive) return { phase: "Pending", message: say("no_code_uploaded_yet") };
    const show = (message = say("job_being_deployed")): Promise<void> =>
      this.#report(job, { phase: "Pending", message });
    await show();
    const result = await tryDeploy(this.context, { kind: FunctionJobs, object: job, program }, signal, show);
    if ("failure" in result) return { phase: "Failed", message: result.failure };
    await this.#report(job, { phase: "Pending", ...loadStatusOf(result.description) });
    return undefined;
  }

  /** It reads the store, since with a cache that lagged the job would run the code before the change that it is for. */
  async #awaitFunction(key: ObjectKey): Promise<Status | undefined> {
    const { store, functions, cache } = this.context;
    const { name } = key;
    const workload = (await store.get(SlessFunctions, key)) ?? (await store.get(SlessServices, key));
    const stored = await functions.read(key);
    if (!workload && (!exists(stored) || cache.find(key)?.kind === FunctionJobs))
      return { phase: "Pending", message: say("job_function_missing", { name }) };
    const { phase, message, isOff } = readinessOf(stored, workload);
    if (isOff) return { phase: "Failed", message: switchedOff(name) };
    if (phase === "Failed") return { phase, message: say("job_function_failed", { name, cause: message }) };
    if (phase === "Ready") return undefined;
    return { phase: "Pending", message: waitReasonIn(message) ?? say("job_awaits_function", { name }) };
  }

  async #start(job: FunctionJob): Promise<void> {
    const { runId } = job.spec;
    const run = runOf(job, runId);
    // The database may have been away when the run before ended, and its status is about to be replaced.
    this.#keepRun(job);
    const fresh = { message: undefined, outcome: undefined, completionTime: undefined };
    await this.#report(job, {
      ...fresh,
      phase: "Running",
      runId,
      jobName: run.key.name,
      startTime: new Date().toISOString(),
    });
    this.context.record(FunctionJobs, job, {
      reason: "Started",
      message: say("run_started", { run: runId }),
    });
    await this.context.driver.startRun(run);
  }

  async #finish(job: FunctionJob, { succeeded, message }: Outcome): Promise<void> {
    const outcome = { succeeded, message: succeeded ? message : await this.#withoutSecrets(job, message) };
    const ended = { ...job, status: { phase: "Running", ...job.status, outcome } } satisfies FunctionJob;
    // If a higher run id came meanwhile, nobody may take this outcome for that run's.
    const now: Status =
      job.spec.runId > (job.status?.runId ?? 0) ? { phase: "Pending" } : restingStatus(ended);
    await this.#report(job, { ...now, outcome, completionTime: new Date().toISOString() });
    this.#keepRun(job);
    if (!succeeded) this.#reportFailure(job, outcome.message);
    const reason = succeeded ? "Succeeded" : "Failed";
    this.context.record(FunctionJobs, job, {
      reason,
      message: say("run_ended", { run: job.status?.runId }),
      isWarning: !succeeded,
    });
  }

  #keepRun(job: FunctionJob): void {
    const run = latestRunOf(job);
    if (run) this.#inBackground(job, this.context.jobRuns.add(historyKeyOf(job), run));
  }

  /** Jobs go on while the history's database is away. */
  #inBackground({ metadata: { namespace, name } }: FunctionJob, write: Promise<void>): void {
    write.catch((err) =>
      this.context.log.warn({ err, namespace, name }, "A job's runs could not be written"),
    );
  }

  #reportFailure({ metadata: { namespace, name }, spec, status }: FunctionJob, cause: string): void {
    this.context.failures.reportLater(
      { namespace, name: spec.functionRef ?? name },
      {
        kind: "job",
        cause,
        details: { job: name, run_id: status?.runId },
        body: Buffer.from(spec.eventJson),
      },
    );
  }

  /** A driver's error often quotes its connection string, and the message ends up in Terraform's state. */
  async #withoutSecrets(
    { metadata: { namespace, name }, spec }: FunctionJob,
    message: string,
  ): Promise<string> {
    const { functions } = this.context;
    const stored = await functions.read({ namespace, name: spec.functionRef ?? name });
    const input = await functions.inputOf(stored).catch(() => undefined);
    return withoutSecrets(message, Object.values(input?.settings.secretEnv ?? {}));
  }

  #report(job: FunctionJob, status: Status): Promise<void> {
    return report(this.context.store, FunctionJobs, job, status);
  }
}

/** How the latest change of a function stands, whichever door it came through. */
function readinessOf(
  stored: StoredFunction,
  workload: Workload | undefined,
): { phase?: string; message?: string; isOff: boolean } {
  const { live } = stored;
  if (workload && !isSuperseded(workload, live?.settings.edition))
    return { ...(isObserved(workload) && workload.status), isOff: workload.spec.replicas === 0 };
  const isOff = live?.settings.maxScale === 0;
  const attempt = standingAttemptOf(stored);
  const message = attempt ? attempt.failure : live?.flaw;
  if (message) return { phase: "Failed", message, isOff };
  return { phase: attempt || live?.version?.build === "running" ? "Building" : "Ready", isOff };
}

/** Failed code is kept through later changes, but holds a job back only until another version serves. */
function standingAttemptOf(stored: StoredFunction): Version | undefined {
  const attempt = attemptOf(stored);
  const [from, serving] = [attempt?.changes?.from, stored.live?.version?.number];
  return attempt?.failure && from !== undefined && from !== serving ? undefined : attempt;
}

function restingStatus({ spec, status }: FunctionJob): Status {
  if (spec.runId === 0 || !status?.outcome) return { phase: "Skipped", message: undefined };
  return { phase: status.outcome.succeeded ? "Succeeded" : "Failed", message: status.outcome.message };
}

function runOf(job: FunctionJob, runId: number): Run {
  const { metadata, spec } = job;
  const { namespace, name, uid = "" } = metadata;
  return {
    key: { namespace, name: `${name}-${sha256Hex(`${uid}/${runId}`).slice(0, 10)}` },
    owner: { namespace, name, uid },
    function: functionOfJob(job),
    eventJson: spec.eventJson,
    timeoutSec: spec.timeoutSec,
  };
}
