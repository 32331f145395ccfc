// What the server knows of one request. A call is recorded when it ends, and its lines may come later still.
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, api, functionApi, named, read } from "#web/api/client.ts";
import { POLL_MS, pathOf } from "#web/api/queries.ts";
import type { AsyncCall, InvocationPage } from "#web/api/types.ts";

const MOST_ATTEMPTS = 100;

/** How long to wait between reads: briefly at first and after each change of `news`, and then ever longer. */
export function useSlowingInterval(news: unknown): () => number {
  const [latest, setLatest] = useState({ news, at: Date.now() });
  if (latest.news !== news) setLatest({ news, at: Date.now() });
  return () => {
    const quietMs = Date.now() - latest.at;
    if (quietMs < 10_000) return 1000;
    return quietMs < 120_000 ? POLL_MS : 30_000;
  };
}

export interface CallRecord {
  /** The attempts that have ended, newest first. */
  attempts: UseQueryResult<InvocationPage>;
  /** Set if it is an async call. */
  asyncCall: AsyncCall | undefined;
}

export function useCall(name: string, id: string | null, mayBeAsync = true): CallRecord {
  const [progress, setProgress] = useState("");
  const interval = useSlowingInterval(progress);
  const attempts = useQuery({
    queryKey: [pathOf(name, "/invocations"), "request", id],
    queryFn: () =>
      read(
        functionApi.invocations.$get({
          ...named(name),
          query: { request_id: id ?? "", limit: MOST_ATTEMPTS },
        }),
      ),
    enabled: id !== null,
    // Only a message is tried again.
    refetchInterval: ({ state }) => state.data?.items[0]?.attempt !== null && interval(),
  });
  const { data } = useQuery({
    queryKey: ["/async", id, "if any"],
    queryFn: () => readAsyncCall(id ?? ""),
    enabled: mayBeAsync && attempts.data?.items.every(({ trigger }) => trigger === "async") === true,
    refetchInterval: ({ state }) => state.data !== null && !state.data?.ended_at && interval(),
  });
  const latest = `${data?.state} ${data?.attempts} ${attempts.data?.items[0]?.time}`;
  if (progress !== latest) setProgress(latest);
  return { attempts, asyncCall: data?.function === name ? data : undefined };
}

function readAsyncCall(id: string): Promise<AsyncCall | null> {
  return read(api.async[":id"].$get({ param: { id: encodeURIComponent(id) } })).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}
