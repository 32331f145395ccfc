// A job and its runs as the console API shows them.

import { z } from "zod";
import { jobViewOf as v1ViewOf } from "#api/v1/views.ts";
import { functionOfJob, latestRunOf } from "#controller/job-runs.ts";
import { type FunctionJob, jobPhases } from "#controller/objects.ts";
import type { JobRun } from "#history/job-runs.ts";
import { annotations } from "#store/labels.ts";

const text = z.string().nullable();

const run = z.object({
  run_id: z.number(),
  state: z.enum(["running", "succeeded", "failed"]),
  function: z.string().describe("Whose history and logs have it."),
  request_id: text,
  started_at: text,
  ended_at: text,
  result: text.describe("As JSON."),
  error: text,
});

export const jobRow = z.object({
  name: z.string(),
  function: z
    .string()
    .describe("The function that it calls, which has the job's name if that is its own code."),
  has_own_code: z.boolean(),
  phase: z.enum(jobPhases),
  message: text.describe("What the run that was asked for waits for, or why it could not start."),
  run_id: z.number().describe("The one that was asked for."),
  next_run_id: z
    .number()
    .nullable()
    .describe("Of the run that can be asked for now. Null while one is pending or running."),
  last_run: run
    .nullable()
    .describe("The one that was started last. In a list its `result` and `error` are cut short."),
  managed_by: text.describe("`terraform`, where that is known."),
  created_at: text,
});

export const jobDetail = jobRow.extend({ event_json: z.string(), timeout_sec: z.number() });

export const runList = z.object({ items: z.array(run) });

export type JobRow = z.infer<typeof jobRow>;
export type JobDetail = z.infer<typeof jobDetail>;
export type RunView = z.infer<typeof run>;

const LISTED_LENGTH = 300;

export function jobDetailOf(job: FunctionJob): JobDetail {
  const { name, created_at, phase, job_message, run_id, last_run_id, settled, event_json, timeout_sec } =
    v1ViewOf(job);
  const latest = latestRunOf(job);
  const isOwed = run_id > last_run_id;
  return {
    ...{ name, phase, run_id, event_json, timeout_sec, created_at },
    function: functionOfJob(job),
    has_own_code: job.spec.program !== undefined,
    message: isOwed && phase !== "Running" ? job_message : null,
    // A run that could not start keeps its id.
    next_run_id: settled ? Math.max(run_id, last_run_id + 1) : null,
    last_run: latest ? runViewOf(latest) : null,
    managed_by: job.metadata.annotations?.[annotations.managedBy] ?? null,
  };
}

export function jobRowOf(job: FunctionJob): JobRow {
  const { event_json, timeout_sec, last_run, ...row } = jobDetailOf(job);
  return {
    ...row,
    message: shortened(row.message),
    last_run: last_run && {
      ...last_run,
      result: shortened(last_run.result),
      error: shortened(last_run.error),
    },
  };
}

function shortened(text: string | null): string | null {
  return text && text.length > LISTED_LENGTH ? `${text.slice(0, LISTED_LENGTH).toWellFormed()}…` : text;
}

export function runViewOf({ runId, requestId, startedAt, endedAt, outcome, ...rest }: JobRun): RunView {
  const ended = outcome?.succeeded ? "succeeded" : "failed";
  const state = outcome ? ended : "running";
  const message = outcome?.message ?? null;
  return {
    ...{ run_id: runId, state, function: rest.function, request_id: requestId ?? null },
    ...{ started_at: startedAt ?? null, ended_at: endedAt ?? null },
    result: state === "succeeded" ? message : null,
    error: state === "failed" ? message : null,
  };
}
