import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { RouteRow, ScheduleRow } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { NextRuns, routeColumns } from "#web/functions/triggers.tsx";
import { t } from "#web/i18n/index.ts";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { created } from "./columns.tsx";

const routes: Column<RouteRow>[] = [
  { title: t("Function"), cell: (route) => <Targets {...route} /> },
  ...routeColumns,
  created,
];

const schedules: Column<ScheduleRow>[] = [
  { title: t("Function"), cell: (row) => row.function && <FunctionLink name={row.function} /> },
  { title: t("Cron expression"), cell: ({ cron }) => <code>{cron}</code> },
  { title: t("Time zone"), cell: ({ time_zone }) => time_zone },
  { title: t("Next runs, in your time"), cell: ({ next_runs }) => <NextRuns runs={next_runs} /> },
  { title: t("Name"), cell: ({ name }) => name },
];

function Targets({ function: name, function_weights }: RouteRow): ReactNode {
  if (name) return <FunctionLink name={name} />;
  return (
    <ul>
      {Object.entries(function_weights ?? {}).map(([name, weight]) => (
        <li key={name}>
          <FunctionLink name={name} /> {weight}%
        </li>
      ))}
    </ul>
  );
}

export function TriggersPage(): ReactNode {
  return (
    <Page
      title={t("Triggers")}
      summary={t(
        "Routes and schedules. Change one on its function's page, which is also where the operator's are shown.",
      )}
    >
      <Section title={t("Routes")}>
        <Loaded query={usePolled(api.httptriggers, {})}>
          {(rows) => (
            <Table
              label={t("Routes")}
              columns={routes}
              rows={rows}
              keyOf={({ name }) => name}
              empty={t("There are no routes.")}
            />
          )}
        </Loaded>
      </Section>
      <Section title={t("Schedules")}>
        <Loaded query={usePolled(api.timetriggers, {})}>
          {(rows) => (
            <Table
              label={t("Schedules")}
              columns={schedules}
              rows={rows}
              keyOf={({ name }) => name}
              empty={t("There are no schedules.")}
            />
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
