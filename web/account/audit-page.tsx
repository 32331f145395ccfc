import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, read } from "#web/api/client.ts";
import { POLL_MS } from "#web/api/queries.ts";
import type { AuditPage } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { hrefOf, useFilters } from "#web/shell/router.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Breakable } from "#web/ui/breakable.tsx";
import { Button } from "#web/ui/button.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { actionText, changeText } from "./audit-words.ts";
import { actorText, doorText } from "./authors.ts";

type AuditEvent = AuditPage["items"][number];

const columns: Column<AuditEvent>[] = [
  { title: t("Time"), cell: ({ time }) => <Moment time={time} precision="medium" /> },
  {
    title: t("Who"),
    cell: ({ actor, door }) => (
      <div className="breaking">
        <span title={actor}>{actorText(actor)}</span>
        <small className="detail">{doorText(door)}</small>
      </div>
    ),
  },
  {
    title: t("What"),
    cell: ({ action, target, failure }) => (
      <div>
        <a className="name" href={hrefOf("/audit", { target })}>
          {target || "—"}
        </a>
        <small className="detail" title={failure ? `${action}: ${failure}` : action}>
          {actionText(action)} {failure && <Badge tone="danger">{t("Failed")}</Badge>}
        </small>
      </div>
    ),
  },
  {
    title: t("Changed"),
    cell: ({ changes }) =>
      changes.length > 0 ? (
        <span className="mono breaking">
          {changes.map((change, index) => (
            <span key={change} className="whole">
              <Breakable text={changeText(change) + (index < changes.length - 1 ? ", " : "")} />
            </span>
          ))}
        </span>
      ) : null,
  },
];

export function AuditTrailPage(): ReactNode {
  const [filters, setFilters] = useFilters();
  const target = filters.target?.trim();
  const query = useInfiniteQuery({
    queryKey: ["/audit", target],
    queryFn: ({ pageParam: cursor }) => read(api.audit.$get({ query: { limit: 50, cursor, target } })),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: POLL_MS,
  });
  return (
    <Page
      title={t("Audit")}
      summary={t("Who changed what, and when. The values of variables are never recorded.")}
    >
      <div className="row">
        <Search
          label={t("Exact name of a function, key or domain")}
          value={filters.target ?? ""}
          onChange={(target) => setFilters({ target })}
        />
      </div>
      <Loaded query={query}>
        {(events) => (
          <Table
            label={t("Audit")}
            columns={columns}
            rows={events}
            keyOf={({ time, action, target, request_id }) => [time, action, target, request_id].join()}
            empty={
              target ? t("Nothing with that name has been changed.") : t("Nothing has been changed yet.")
            }
          />
        )}
      </Loaded>
      {query.hasNextPage && (
        <div className="row centred">
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            {t("Show earlier changes")}
          </Button>
        </div>
      )}
    </Page>
  );
}
