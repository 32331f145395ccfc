import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, named, read } from "#web/api/client.ts";
import { POLL_MS } from "#web/api/queries.ts";
import type { JobDetail, JobRow, RunView } from "#web/api/types.ts";

const POLL_WHILE_RUNNING_MS = 1000;

export const jobApi = api.jobs[":name"];

function intervalFor(jobs: (JobRow | undefined)[] = []): number {
  return jobs.some((job) => job?.next_run_id === null) ? POLL_WHILE_RUNNING_MS : POLL_MS;
}

export function useJobs(): UseQueryResult<JobRow[]> {
  return useQuery({
    queryKey: ["/jobs"],
    queryFn: () => read(api.jobs.$get()),
    refetchInterval: ({ state }) => intervalFor(state.data),
  });
}

export function useJob(name: string): UseQueryResult<JobDetail> {
  return useQuery({
    queryKey: ["/jobs", name],
    queryFn: () => read(jobApi.$get(named(name))),
    refetchInterval: ({ state }) => intervalFor([state.data]),
  });
}

/** Those before the latest, which the job itself has. They change only when another run starts. */
export function useEarlierRuns({ name, created_at, last_run }: JobRow): UseQueryResult<RunView[]> {
  const latest = last_run?.run_id ?? 0;
  return useQuery({
    queryKey: ["/jobs", name, "runs", created_at, latest],
    queryFn: async () =>
      (await read(jobApi.runs.$get(named(name)))).items.filter(({ run_id }) => run_id < latest),
    refetchInterval: ({ state }) => state.status === "error" && POLL_MS,
  });
}
