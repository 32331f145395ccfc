import { useInfiniteQuery } from "@tanstack/react-query";
import { type MouseEvent, type ReactNode, useRef, useState } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import { formatDay, formatTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import type { Filters } from "#web/shell/router.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { historyHref } from "./addresses.ts";
import { type Call, CallDuration, CallStatus, keyOfCall, shortId, triggers } from "./call-labels.tsx";
import { LiveControl } from "./live.tsx";
import { hasSelectionIn, useRowsKeptForSelection } from "./selection.ts";

const PAGE = 50;
const REFRESH_MS = 3000;
/** It is the same in every row, and would leave no room for the rest. */
const TENANT_PREFIX = /^\/fn\/[^/]+(?=\/)/;

interface Props {
  name: string;
  filters: Filters;
  /** The request whose call is shown beside the list. */
  open: string | undefined;
}

export function CallList({ name, filters, open }: Props): ReactNode {
  const [isPaused, setPaused] = useState(false);
  const query = useInfiniteQuery({
    queryKey: [pathOf(name, "/invocations"), filters],
    queryFn: ({ pageParam: cursor, signal }) =>
      read(
        functionApi.invocations.$get(
          { ...named(name), query: { ...filters, limit: PAGE, cursor } },
          { init: { signal } },
        ),
      ),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    enabled: !isPaused,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
  const box = useRef<HTMLDivElement>(null);
  const latest = query.data?.pages.flatMap(({ items }) => items) ?? [];
  const calls = useRowsKeptForSelection(box, latest, keyOfCall);
  const resume = (): void => {
    if (calls !== latest) getSelection()?.removeAllRanges();
    setPaused(false);
  };
  const showEarlier = (): void => {
    // New calls would push the earlier ones out again.
    setPaused(true);
    void query.fetchNextPage();
  };
  return (
    <>
      <div className="row end live-control">
        <LiveControl
          query={query}
          isPaused={isPaused || calls !== latest}
          onPause={() => setPaused(true)}
          onResume={resume}
        />
      </div>
      {/* biome-ignore lint/a11y: a click on a row is only a shortcut to the link in it */}
      <div ref={box} className="stack call-list brief-rows" onClick={followLinkOfRow}>
        <Loaded query={query}>
          {() => (
            <Table
              label={t("Invocations")}
              columns={columnsOf({ name, filters, open })}
              rows={calls}
              keyOf={keyOfCall}
              empty={whyEmpty(filters)}
            />
          )}
        </Loaded>
        {query.hasNextPage && (
          <div className="row centred">
            <Button busy={query.isFetchingNextPage} onClick={showEarlier}>
              {t("Show earlier calls")}
            </Button>
          </div>
        )}
      </div>
    </>
  );
}

function whyEmpty(filters: Filters): string {
  if (filters.request_id) return t("No call matches. A request is found only by its whole ID.");
  return Object.keys(filters).length > 0
    ? t("No call matches.")
    : t("No recent calls. Send a test request from the Code tab.");
}

function followLinkOfRow({ target }: MouseEvent): void {
  const row = target instanceof Element && !target.closest("a") ? target.closest("tr") : null;
  if (!hasSelectionIn(row)) row?.querySelector("a")?.click();
}

function columnsOf({ name, filters, open }: Props): Column<Call>[] {
  const brief: Column<Call>[] = [
    {
      title: t("Time"),
      cell: ({ time, request_id: call }) => {
        const when = (
          <time dateTime={time}>
            {formatDay(time)} {formatTime(time)}
          </time>
        );
        if (!call) return when;
        return (
          <a href={historyHref(name, { ...filters, call })} aria-current={call === open || undefined}>
            {when}
          </a>
        );
      },
    },
    { title: t("Status"), cell: (call) => <CallStatus call={call} /> },
    { title: t("Request"), cell: (call) => <Request call={call} /> },
  ];
  return open ? brief : [...brief, ...details];
}

const details: Column<Call>[] = [
  {
    title: t("Trigger"),
    cell: ({ trigger, trigger_name, attempt }) => (
      <span className="call-trigger" title={trigger_name ?? undefined}>
        {triggers[trigger] ?? trigger}
        {attempt !== null && attempt > 1 && <Badge>{t("Attempt {number}", { number: attempt })}</Badge>}
      </span>
    ),
  },
  { title: t("Version"), isNumber: true, cell: ({ version }) => version },
  { title: t("Duration"), isNumber: true, cell: (call) => <CallDuration call={call} /> },
  {
    title: t("Request ID"),
    cell: ({ request_id: id }) =>
      id ? (
        <span className="mono muted" title={id}>
          {shortId(id)}
        </span>
      ) : null,
  },
];

function Request({ call: { method, path, error } }: { call: Call }): ReactNode {
  return (
    <div className="call-request">
      <p className="mono" title={path}>
        {method} {path.replace(TENANT_PREFIX, "")}
      </p>
      {error && <p className="cause">{inLocale(error)}</p>}
    </div>
  );
}
