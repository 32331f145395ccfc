import type { JobKey, JobRun } from "#history/job-runs.ts";
import { annotations } from "#store/labels.ts";
import type { FunctionJob } from "./objects.ts";

/** The function that a job's runs call. Its own code is a function of its own name. */
export function functionOfJob({ metadata, spec }: FunctionJob): string {
  return (spec.program ? undefined : spec.functionRef) ?? metadata.name;
}

/** What the history has the job's runs under. */
export function historyKeyOf({ metadata }: FunctionJob): JobKey {
  return { namespace: metadata.namespace, uid: metadata.annotations?.[annotations.firstUid] ?? metadata.uid };
}

/** The run that was started last, which is the one that the status describes. */
export function latestRunOf(job: FunctionJob): JobRun | undefined {
  const { runId, jobName, startTime, completionTime, outcome } = job.status ?? {};
  if (!runId) return undefined;
  return {
    runId,
    function: functionOfJob(job),
    requestId: jobName,
    startedAt: startTime,
    endedAt: completionTime,
    outcome,
  };
}
