import type { ReactNode } from "react";
import type { TriggerView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { AddSchedule } from "./add-trigger.tsx";
import { subjectOf, useTriggers } from "./queries.ts";
import { TriggerTable } from "./tables.tsx";

export function RoutesPage(): ReactNode {
  return (
    <Page
      title={t("Routes")}
      summary={t(
        "Every URL that leads to a function. One that is switched off keeps its path, and takes no requests.",
      )}
    >
      <List
        type="route"
        label={t("Routes")}
        search={t("Search routes")}
        empty={t("There are no routes. A function gets one on its Triggers tab.")}
      />
    </Page>
  );
}

export function SchedulesPage(): ReactNode {
  return (
    <Page
      title={t("Schedules")}
      summary={t(
        "Runs are shown in your time zone. Runs that are missed while a schedule is off are skipped.",
      )}
      actions={<AddSchedule page="/schedules" tone="primary" />}
    >
      <List
        type="schedule"
        label={t("Schedules")}
        search={t("Search schedules")}
        empty={t("There are no schedules.")}
      />
    </Page>
  );
}

const states = [
  { value: "", label: t("All") },
  { value: "on", label: t("On") },
  { value: "off", label: t("Off") },
];

interface ListProps {
  type: "route" | "schedule";
  label: string;
  search: string;
  empty: string;
}

function List({ type, label, search, empty }: ListProps): ReactNode {
  const [{ q = "", state = "" }, setFilters] = useFilters();
  return (
    <Loaded query={useTriggers(type)}>
      {(all) => (
        <>
          {all.length > 0 && (
            <div className="row wrap list-filters">
              <Search label={search} value={q} onChange={(q) => setFilters({ q })} />
              <Segments<string>
                label={t("State")}
                options={states}
                value={state}
                onChange={(state) => setFilters({ state })}
              />
            </div>
          )}
          <TriggerTable
            type={type}
            label={label}
            rows={all.filter((trigger) => matches(trigger, q, state))}
            empty={all.length > 0 ? t("Nothing matches.") : empty}
          />
        </>
      )}
    </Loaded>
  );
}

function matches(trigger: TriggerView, search: string, state: string): boolean {
  const texts = [trigger.name, subjectOf(trigger), ...trigger.targets.map((target) => target.function)];
  return (
    state !== (trigger.enabled ? "off" : "on") &&
    texts.some((text) => text.toLowerCase().includes(search.trim().toLowerCase()))
  );
}
