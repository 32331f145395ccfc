import type { ReactNode } from "react";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Search } from "#web/ui/form.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { triggers } from "./call-labels.tsx";
import { CallList } from "./call-list.tsx";
import { CallPanel } from "./call-panel.tsx";
import {
  ClearFilters,
  FilterChip,
  PeriodFilter,
  SelectFilter,
  useNamedFilters,
  VersionFilter,
} from "./filters.tsx";

const FILTERS = ["failed", "version", "trigger", "trigger_name", "request_id", "since", "until"];

export function HistoryTab({ fn }: { fn: FunctionView }): ReactNode {
  const [{ call }, setFilters] = useFilters();
  const filters = useNamedFilters(FILTERS);
  return (
    <div className={`history ${call ? "with-call" : ""}`}>
      <div className="filter-bar">
        <Segments
          label={t("Outcome")}
          value={filters.failed ?? ""}
          onChange={(failed) => setFilters({ failed }, { push: true })}
          options={[
            { value: "", label: t("All") },
            { value: "true", label: t("Failures") },
            { value: "false", label: t("The rest") },
          ]}
        />
        <VersionFilter fn={fn} />
        <SelectFilter
          name="trigger"
          label={t("Trigger")}
          options={[["", t("All triggers")], ...Object.entries(triggers)]}
        />
        <PeriodFilter />
        <Search
          label={t("Request ID")}
          value={filters.request_id ?? ""}
          onChange={(id) => setFilters({ request_id: id.trim() }, { push: !filters.request_id })}
        />
        <FilterChip name="trigger_name" label={t("Trigger")} />
        <ClearFilters filters={filters} />
      </div>
      <CallList key={JSON.stringify(filters)} name={fn.name} filters={filters} open={call} />
      {call && <CallPanel key={call} name={fn.name} id={call} filters={filters} />}
    </div>
  );
}
