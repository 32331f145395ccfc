import type { JobRun } from "#history/job-runs.ts";
import type { FunctionJob } from "./objects.ts";

/** The function that a job's runs call. Its own code is a function of its own name. */
export function functionOfJob({ metadata, spec }: FunctionJob): string {
  return (spec.program ? undefined : spec.functionRef) ?? metadata.name;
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
