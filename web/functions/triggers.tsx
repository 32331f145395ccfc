// How routes and schedules are shown, for one function and for all.
import type { ReactNode } from "react";
import type { RouteRow } from "#web/api/types.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Address } from "#web/ui/address.tsx";
import { Badge } from "#web/ui/badge.tsx";
import type { Column } from "#web/ui/table.tsx";
import { METHODS } from "./test-panel/call.ts";

export const ANY_METHOD = "*";

/** All that a trigger can list. */
export const routeMethods = [...METHODS, "CONNECT", "TRACE"] as const;

export const routeColumns: Column<RouteRow>[] = [
  {
    title: t("Path"),
    cell: ({ url, route, is_prefix }) => (
      <span className="row">
        <Address url={url}>{route}</Address>
        {is_prefix && <Badge>{t("Prefix")}</Badge>}
      </span>
    ),
  },
  {
    title: t("Methods"),
    cell: ({ methods }) => (
      <span className="row wrap tight">
        {(routeMethods.every((method) => methods.includes(method)) ? [t("* (every method)")] : methods).map(
          (method) => (
            <Badge key={method}>{method}</Badge>
          ),
        )}
      </span>
    ),
  },
  { title: t("Name"), cell: ({ name }) => name },
];

export function NextRuns({ runs }: { runs: string[] }): ReactNode {
  if (runs.length === 0) return t("Never");
  return (
    <ul>
      {runs.map((run) => (
        <li key={run}>
          <time dateTime={run}>{formatDateTime(run, "medium")}</time>
        </li>
      ))}
    </ul>
  );
}
