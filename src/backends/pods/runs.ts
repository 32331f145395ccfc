import type { Invocation } from "#history/history.ts";
import { thrownIn } from "#invocation/adapter-notes.ts";
import { servingIn } from "#invocation/serving.ts";
import { loadErrorSchema } from "#languages/adapter.ts";
import { describeLoadError } from "#languages/load-error.ts";
import { Deployments } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { Events, type Pod, podFailureOf, quotaFailureOf } from "#store/pods.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { type Kind, type ObjectKey, referenceTo } from "#store/store.ts";
import { annotate } from "#store/writes.ts";
import { parseJson } from "#support/json.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import type { Outcome, Run } from "#triggers/driver.ts";
import { outcomeOf } from "#triggers/job-outcome.ts";
import type { Cluster } from "./cluster.ts";
import { RESULT_MARK, type RunResult, runResult } from "./contract.ts";
import { endOf, inRole, type Job, Jobs, notes, ownedBy, workloadKey } from "./kinds.ts";
import { CONTAINER, runTemplate, START_SEC } from "./templates.ts";

export interface RunsOptions extends Background {
  cluster: Cluster;
  jobs: Informer<Job>;
  /** The kind of the objects that ask for runs. */
  ownerKind: Kind;
  isSuspended(namespace: string): boolean;
  memoryMbOf(fn: ObjectKey): number;
  record(invocation: Invocation): void;
  collectLogs(fn: ObjectKey): Promise<void>;
}

/** What a Job says of itself, for whichever operator finds that it has ended. */
interface Purpose {
  format: 1;
  /** Only a CronJob of release 0.1.20 makes a Job for a timer. */
  trigger: "job" | "timer";
  /** Of the FunctionJob or the Trigger. */
  name: string;
  function: string;
  timeoutSec: number;
  version?: number;
}

const KEPT_SEC = 86_400;
const KILLED = 137;

/** Runs of jobs. Each is a Job that is never tried twice, and is put in the history when it ends. */
export class Runs {
  readonly harvest: ReconcileLoop;
  /** By owner: the outcome of a run that could not begin. */
  readonly #refusals = new Map<string, Outcome & { run: string }>();

  constructor(private readonly options: RunsOptions) {
    const { jobs, signal, log } = options;
    this.harvest = new ReconcileLoop((key) => this.#harvest(key), {
      name: "runs",
      concurrency: 8,
      signal,
      log,
    });
    jobs.subscribe(
      (key, { after }) => after && endOf(after) && purposeOf(after) && this.harvest.enqueue(key),
    );
  }

  /** A Job, but for its name. It runs the version that the function's Deployment has. */
  async #jobFor({
    key,
    owner,
    function: name,
    eventJson,
    timeoutSec,
  }: Run): Promise<{ metadata: Partial<Job["metadata"]>; spec: Job["spec"] } | undefined> {
    const deployment = await this.options.cluster.store.get(Deployments, workloadKey({ ...owner, name }));
    if (!deployment) return undefined;
    return {
      metadata: {
        labels: { ...ownedBy(owner.uid), ...inRole("run") },
        ownerReferences: [referenceTo(this.options.ownerKind, owner)],
        annotations: {
          [notes.run]: JSON.stringify({
            format: 1,
            name: owner.name,
            trigger: "job",
            function: name,
            timeoutSec,
            version: servingIn(deployment)?.version,
          } satisfies Purpose),
        },
      },
      spec: {
        backoffLimit: 0,
        activeDeadlineSeconds: timeoutSec + START_SEC,
        ttlSecondsAfterFinished: KEPT_SEC,
        template: runTemplate(deployment.spec.template, {
          name: key.name,
          owner: owner.uid,
          eventJson,
          timeoutSec,
        }),
      },
    };
  }

  /** Resolves to false, having done nothing, if the function has no Deployment. */
  async start(run: Run): Promise<boolean> {
    const { key, owner } = run;
    const { cluster, isSuspended } = this.options;
    const job = await this.#jobFor(run);
    if (!job) return false;
    if (isSuspended(key.namespace)) {
      this.#refusals.set(owner.uid, {
        run: key.name,
        succeeded: false,
        message: say("tenant_suspended"),
      });
      return true;
    }
    await this.remove(owner);
    await cluster.store.create(Jobs, { ...job, metadata: { ...job.metadata, ...key } });
    return true;
  }

  async inspect({ key, owner }: Run): Promise<Outcome | "running" | "lost"> {
    const refusal = this.#refusals.get(owner.uid);
    if (refusal?.run === key.name) return refusal;
    const job = await this.options.cluster.store.get(Jobs, key);
    return job ? (recordedOutcome(job) ?? "running") : "lost";
  }

  remove({ namespace, uid }: ObjectKey & { uid: string }): Promise<void> {
    this.#refusals.delete(uid);
    return this.options.cluster.sweep(Jobs, { namespace, labels: { ...ownedBy(uid), ...inRole("run") } });
  }

  onEnd(listener: (owner: ObjectKey) => void): void {
    this.options.jobs.subscribe(({ namespace }, { after }) => {
      const purpose = after && recordedOutcome(after) && purposeOf(after);
      if (purpose) listener({ namespace, name: purpose.name });
    });
  }

  /** The outcome is written before the history is, so that a crash between them bills no call twice. */
  async #harvest(key: ObjectKey): Promise<undefined> {
    const { cluster, record, collectLogs, memoryMbOf } = this.options;
    const job = await cluster.store.get(Jobs, key);
    const purpose = job && purposeOf(job);
    if (!purpose || !endOf(job)) return;
    if (!recordedOutcome(job)) {
      const fn = { namespace: key.namespace, name: purpose.function };
      const pod = await cluster.podOfJob(job.metadata);
      const { status, body, error, durationMs } = await this.#resultOf(job, pod, purpose);
      const outcome = await outcomeOf({
        response: new Response(body, { status }),
        failure: error ?? undefined,
      });
      await collectLogs(fn);
      await annotate(cluster.store, Jobs, key, { [notes.outcome]: JSON.stringify(outcome) });
      record({
        ...{ namespace: fn.namespace, function: fn.name, memoryMb: memoryMbOf(fn), version: purpose.version },
        ...{ trigger: purpose.trigger, triggerName: purpose.name, method: "POST", path: "/" },
        ...{ status, error: error ?? undefined, coldStart: true, requestId: key.name },
        ...timesOf(pod, durationMs),
      });
    }
    if (purpose.trigger === "timer") await cluster.store.delete(Jobs, key);
  }

  async #resultOf(job: Job, pod: Pod | undefined, { timeoutSec }: Purpose): Promise<RunResult> {
    const { cluster } = this.options;
    const tail = pod ? await cluster.logTail(pod, CONTAINER, 100) : "";
    const [line] = tail.split(RESULT_MARK).slice(1).at(-1)?.split("\n") ?? [];
    const result = runResult.safeParse(parseJson(line)).data;
    if (result) return { ...result, error: result.error && thrownIn(result.error) };

    const events = pod ? [] : (await cluster.store.list(Events, { namespace: job.metadata.namespace })).items;
    const error =
      (pod && failureOf(pod, timeoutSec)) ??
      quotaFailureOf(events, [job.metadata.name]) ??
      say("run_pod_lost");
    return { status: 500, body: "", error, durationMs: 0 };
  }
}

function purposeOf({ metadata }: Job): Purpose | undefined {
  const purpose = Object(parseJson(metadata.annotations?.[notes.run]));
  return purpose.format === 1 ? purpose : undefined;
}

function recordedOutcome({ metadata }: Job): Outcome | undefined {
  return parseJson(metadata.annotations?.[notes.outcome]) as Outcome | undefined;
}

function failureOf(pod: Pod, timeoutSec: number): string | undefined {
  const ended = pod.status?.containerStatuses?.[0]?.state?.terminated;
  const loadError = loadErrorSchema.safeParse(parseJson(ended?.message)).data;
  if (loadError) return say("function_does_not_load", { cause: describeLoadError(loadError) });
  const failure = podFailureOf(pod);
  if (failure || !ended) return failure;
  if (ended.exitCode !== KILLED) return say("run_process_ended", { code: ended.exitCode });
  const isLate = timesOf(pod, 0).durationMs >= timeoutSec * 1000;
  return isLate ? say("run_timed_out", { seconds: timeoutSec }) : say("run_process_killed");
}

/** The pod's own figure is finer, but it is the tenant's word. Kubernetes' is in whole seconds. */
function timesOf(pod: Pod | undefined, reportedMs: number): Pick<Invocation, "time" | "durationMs"> {
  const { startedAt = "", finishedAt = "" } = pod?.status?.containerStatuses?.[0]?.state?.terminated ?? {};
  const lived = Date.parse(finishedAt) - Date.parse(startedAt) || 0;
  return {
    time: Date.parse(startedAt) || Date.now(),
    durationMs: Math.min(Math.max(reportedMs, lived - 1000), lived + 1000),
  };
}
