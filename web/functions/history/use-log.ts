import { type UseMutationResult, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf, queryClient } from "#web/api/queries.ts";
import type { LogPage } from "#web/api/types.ts";

const PAGE = 500;
const MOST_LINES = 5000;
const FOLLOW_MS = 1000;

/** The lines read so far, and the cursors at their two ends. */
export interface Log extends LogPage {
  /** The number of the first line, which lets each keep its key as others come and go. */
  start: number;
}

export function useLog(
  name: string,
  isLive: boolean,
): { query: UseQueryResult<Log>; earlier: UseMutationResult<void, Error, void> } {
  const queryKey = [pathOf(name, "/logs")];
  const held = (): Log | undefined => queryClient.getQueryData(queryKey);
  const readPage = (side: "before" | "after", cursor?: string | null): Promise<LogPage> =>
    read(functionApi.logs.$get({ ...named(name), query: { limit: PAGE, [side]: cursor } }));

  const query = useQuery({
    queryKey,
    async queryFn(): Promise<Log> {
      const page = await readPage("after", held()?.newest);
      const log = held();
      return log ? extended(log, page) : { ...page, start: 0 };
    },
    enabled: isLive,
    refetchInterval: FOLLOW_MS,
    structuralSharing: false,
    gcTime: 0,
  });
  const earlier = useMutation({
    async mutationFn() {
      const { items, older } = await readPage("before", held()?.older);
      queryClient.setQueryData<Log>(
        queryKey,
        (log) => log && { ...log, older, items: [...items, ...log.items], start: log.start - items.length },
      );
    },
  });
  return { query, earlier };
}

function extended(log: Log, { items, newest }: LogPage): Log {
  if (items.length === 0) return log;
  const dropped = Math.max(0, log.items.length + items.length - MOST_LINES);
  // Once lines are dropped, those before the cursor no longer adjoin what is shown.
  return {
    items: [...log.items, ...items].slice(dropped),
    start: log.start + dropped,
    older: dropped > 0 ? null : log.older,
    newest,
  };
}
