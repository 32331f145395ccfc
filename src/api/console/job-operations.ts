import type { Context } from "hono";
import { z } from "zod";
import { authorOf } from "#api/audit.ts";
import { json, jsonBody, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { authenticated, keyOf, readOptionalJson } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import type { ResourceMapping } from "#api/v1/resource-mapping.ts";
import { resourceMappings } from "#api/v1/resource-mappings.ts";
import { reaches, requireFunction } from "#auth/principal.ts";
import { functionOfJob, historyKeyOf, latestRunOf } from "#controller/job-runs.ts";
import { type FunctionJob, FunctionJobs } from "#controller/objects.ts";
import { KEPT_RUNS } from "#history/job-runs.ts";
import { coded } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { jobDetail, jobDetailOf, jobRow, jobRowOf, runList, runViewOf } from "./job-view.ts";

const runRequest = z.strictObject({
  run_id: z
    .int()
    .min(1)
    .optional()
    .describe("The job's `next_run_id` as the caller saw it, so that a repeat runs nothing."),
});

export function jobOperations(services: Services) {
  const { store, resources, history } = services;

  async function jobIn(c: Context<ApiEnv>): Promise<FunctionJob> {
    const key = keyOf(c);
    const job = isDnsLabel(key.name) && (await store.get(FunctionJobs, key));
    if (!job || job.metadata.deletionTimestamp) throw new Problem("not_found", coded("no_such_job"));
    requireFunction(c.var.principal, functionOfJob(job));
    return job;
  }

  return new Router([authenticated(services)])
    .add(
      route("GET /jobs", { 200: json(z.array(jobRow)) }),
      needs("read", "some"),
      "Lists jobs, both those with their own code and those with `function_ref`.",
      async (c) => {
        const { items } = await store.list(FunctionJobs, { namespace: c.var.tenant.namespace });
        const jobs = items.filter(
          (job) => !job.metadata.deletionTimestamp && reaches(c.var.principal, functionOfJob(job)),
        );
        return c.json(jobs.map(jobRowOf).sort((a, b) => (a.name < b.name ? -1 : 1)));
      },
    )
    .add(
      route("GET /jobs/{name}", { 200: json(jobDetail) }),
      needs("read", "some"),
      "Shows a job.",
      async (c) => c.json(jobDetailOf(await jobIn(c))),
    )
    .add(
      route("GET /jobs/{name}/runs", { 200: json(runList) }),
      needs("read", "some"),
      `Lists a job's latest ${KEPT_RUNS} runs, newest first.`,
      async (c) => {
        const job = await jobIn(c);
        const [latest, kept] = [latestRunOf(job), await history.jobRuns.list(historyKeyOf(job))];
        // A record has the function that was called, which the job may no longer name.
        const runs = latest && !kept.some(({ runId }) => runId === latest.runId) ? [latest, ...kept] : kept;
        const shown = runs.filter((run) => reaches(c.var.principal, run.function)).slice(0, KEPT_RUNS);
        return c.json({ items: shown.map(runViewOf) });
      },
    )
    .add(
      route("POST /jobs/{name}/runs", { 202: json(jobDetail) }, jsonBody(runRequest)),
      changes("some", "job.run"),
      "Runs the job again by raising its `run_id`, or retries a run that could not start.",
      async (c) => {
        const asked = validated(
          runRequest,
          await readOptionalJson(c.req.raw, { bytes: 4096 }),
          "bad_request",
        );
        const { next_run_id: run_id } = jobDetailOf(await jobIn(c));
        if (run_id === null) throw new Problem("conflict", coded("job_is_running"));
        if (run_id !== (asked.run_id ?? run_id)) throw new Problem("conflict", coded("job_run_meanwhile"));
        c.set("audit", { changes: [`run_id=${run_id}`] });
        await resources.update(resourceMappings.jobs as ResourceMapping, keyOf(c), {
          fields: { run_id },
          author: authorOf(c),
        });
        return c.json(jobDetailOf(await jobIn(c)), 202);
      },
    );
}
