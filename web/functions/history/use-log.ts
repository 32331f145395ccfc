import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { type Action, useAction } from "#web/api/action.ts";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf, queryClient } from "#web/api/queries.ts";
import type { LogPage } from "#web/api/types.ts";
import type { Filters } from "#web/shell/router.ts";
import { download } from "#web/ui/download.ts";
import { type Edge, type Scroll, useScroll } from "./use-scroll.ts";

const PAGE = 500;
const LARGEST_PAGE = 1000;
/** Past this many, following starts again from the latest page, so that the browser stays quick. */
const MOST_LINES = 2000;
/** A search waits this long for the next key. */
const TYPING_MS = 200;

export type Line = LogPage["items"][number];

/** Lines that follow each other with no gap, and the cursors at their two ends. */
interface Lines extends LogPage {
  /** The number of the first line, which lets each keep its key as others come. */
  start: number;
  /** More lines have come than fit, and these stay because someone is reading them. */
  isBehind?: boolean;
}

export interface Log {
  query: UseQueryResult<Lines>;
  earlier: Action<void>;
  scroll: Scroll;
  /** Goes to the latest lines. */
  catchUp(): void;
}

export function readLines(
  name: string,
  filters: Filters,
  signal?: AbortSignal,
  limit = PAGE,
): Promise<LogPage> {
  return read(functionApi.logs.$get({ ...named(name), query: { ...filters, limit } }, { init: { signal } }));
}

/** The latest lines that pass the filters. It follows them at this interval, and is paused without one. */
export function useLog(
  name: string,
  filters: Filters,
  interval: (() => number) | undefined,
  edge: Edge,
): Log {
  const scroll = useScroll(edge);
  // Two views of the same lines pause and scroll apart, so they share no query.
  const queryKey = [pathOf(name, "/logs"), filters, useId()];
  const held = (): Lines | undefined => queryClient.getQueryData(queryKey);

  async function readFirst(signal: AbortSignal): Promise<Lines> {
    if (filters.q) await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    return { ...(await readLines(name, filters, signal)), start: 0 };
  }

  async function readNext(before: Lines, signal: AbortSignal): Promise<Lines> {
    if (before.isBehind && scroll.isBeingRead()) return before;
    const { items, newest } = await readLines(name, { ...filters, after: before.newest ?? "" }, signal);
    // Earlier lines may have been added meanwhile.
    const log = held() ?? before;
    if (items.length === 0) return { ...log, newest };
    const fits = items.length < PAGE && log.items.length + items.length <= MOST_LINES;
    return fits ? { ...log, items: [...log.items, ...items], newest } : skipToLatest(log, signal);
  }

  /** Reading a burst page by page would lag behind it. */
  async function skipToLatest(log: Lines, signal: AbortSignal): Promise<Lines> {
    const latest = scroll.isBeingRead() ? undefined : await readLines(name, filters, signal);
    if (!latest || scroll.isBeingRead()) return { ...(held() ?? log), isBehind: true };
    return { ...latest, start: log.start + log.items.length };
  }

  const query = useQuery({
    queryKey,
    queryFn({ signal }) {
      const log = held();
      return log ? readNext(log, signal) : readFirst(signal);
    },
    enabled: ({ state }) => interval !== undefined || state.data === undefined,
    refetchInterval: interval,
    structuralSharing: false,
    gcTime: 0,
  });

  const earlier = useAction(
    async () => {
      const before = held()?.older;
      if (!before) return;
      const { items, older } = await readLines(name, { ...filters, before });
      queryClient.setQueryData<Lines>(queryKey, (log) =>
        log?.older === before
          ? { ...log, older, items: [...items, ...log.items], start: log.start - items.length }
          : undefined,
      );
    },
    { changesNothing: true },
  );

  const catchUp = (): void => {
    scroll.goToEdge();
    void query.refetch();
  };
  return { query, earlier, scroll, catchUp };
}

/** Saves every line that passes the filters. It reads backwards, so it ends however fast new lines come. */
export function useLogDownload(name: string, filters: Filters): Action<void> {
  const textOf = ({ time, stream, request_id, line }: Line): string =>
    `${time} ${stream} ${request_id ?? "-"} ${line}\n`;
  return useAction(
    async () => {
      const parts: Blob[] = [];
      let before: string | undefined;
      do {
        const page = await readLines(name, { ...filters, before }, undefined, LARGEST_PAGE);
        parts.unshift(new Blob([page.items.map(textOf).join("")]));
        before = page.older ?? undefined;
      } while (before);
      download(`${name}.log`, new Blob(parts));
    },
    { changesNothing: true },
  );
}
