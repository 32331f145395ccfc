import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { FunctionView, InvocationPage } from "#web/api/types.ts";
import { formatDateTime, formatLatency } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Badge, HttpStatus } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { type Column, Table } from "#web/ui/table.tsx";

const REFRESH_MS = 3000;
const triggers: Record<string, string> = {
  http: "HTTP",
  timer: t("Schedule"),
  queue: t("Queue"),
  job: t("Job"),
  console: t("Console"),
  background: t("Between calls"),
};

const columns: Column<InvocationPage["items"][number]>[] = [
  { title: t("Time"), cell: ({ time }) => <time dateTime={time}>{formatDateTime(time, "medium")}</time> },
  {
    title: t("Status"),
    cell: ({ status, skipped }) =>
      skipped ? <Badge tone="warning">{t("Skipped")}</Badge> : <HttpStatus status={status} />,
  },
  {
    title: t("Request"),
    cell: ({ method, path, error }) => (
      <div className="breaking">
        <span className="mono">
          {method} {path}
        </span>
        {error && <p className="cause">{error}</p>}
      </div>
    ),
  },
  {
    title: t("Trigger"),
    cell: ({ trigger, trigger_name }) => (
      <span title={trigger_name ?? undefined}>{triggers[trigger] ?? trigger}</span>
    ),
  },
  {
    title: t("Duration"),
    isNumber: true,
    cell: ({ duration_ms, cold_start, waited_ms, wait_reason }) => (
      <span>
        {wait_reason && (
          <Badge tone="warning">{t("Waited {time}", { time: formatLatency(waited_ms) })}</Badge>
        )}{" "}
        {cold_start && <Badge>{t("Cold start")}</Badge>} {formatLatency(duration_ms)}
      </span>
    ),
  },
  {
    title: t("Request ID"),
    cell: ({ request_id }) => <span className="mono muted breaking">{request_id}</span>,
  },
];

export function HistoryTab({ fn: { name } }: { fn: FunctionView }): ReactNode {
  const query = useInfiniteQuery({
    queryKey: [pathOf(name, "/invocations")],
    queryFn: ({ pageParam: cursor }) =>
      read(functionApi.invocations.$get({ ...named(name), query: { limit: 50, cursor } })),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    // A caller may choose its request's ID, so that is no key.
    select: ({ pages }) =>
      pages.flatMap(({ items }) => items).map((call, index) => ({ ...call, key: String(index) })),
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
  return (
    <>
      <Loaded query={query}>
        {(calls) => (
          <Table<(typeof calls)[number]>
            label={t("Invocations")}
            columns={columns}
            rows={calls}
            keyOf={({ key }) => key}
            empty={t("It has not been called yet.")}
          />
        )}
      </Loaded>
      {query.hasNextPage && (
        <div className="row centred">
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            {t("Show earlier calls")}
          </Button>
        </div>
      )}
    </>
  );
}
