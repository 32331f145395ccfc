// Versions never change, so these are read again only when the function's own view says that there is news.
import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { FunctionView, RolloutProgress, VersionDiff, VersionRow } from "#web/api/types.ts";

const ROLLOUT_POLL_MS = 2000;

export function useVersions(fn: FunctionView): UseQueryResult<VersionRow[]> {
  return useQuery({
    queryKey: [pathOf(fn.name, "/versions"), fn.created_at, fn.latest_version, fn.version],
    queryFn: async () => (await read(functionApi.versions.$get(named(fn.name)))).items,
    placeholderData: keepPreviousData,
  });
}

export interface Compared {
  from: number;
  to: number;
}

export function useDiff(fn: FunctionView, query: Compared & { path?: string }): UseQueryResult<VersionDiff> {
  return useQuery({
    queryKey: [pathOf(fn.name, "/diff"), query, fn.created_at, fn.timeout_sec],
    queryFn: () => read(functionApi.diff.$get({ ...named(fn.name), query })),
    staleTime: Infinity,
  });
}

export function useRollout({
  name,
  rollout_status: status,
}: FunctionView): UseQueryResult<RolloutProgress | null> {
  return useQuery({
    queryKey: [pathOf(name, "/rollout"), status?.version, status?.state],
    queryFn: async () => (await read(functionApi.rollout.$get(named(name)))).rollout,
    refetchInterval: status?.state === "running" && ROLLOUT_POLL_MS,
  });
}
