import type { ReactNode } from "react";
import { functionApi, named } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { Activity, FunctionView } from "#web/api/types.ts";
import { BarChart } from "#web/charts/bar-chart.tsx";
import {
  formatDateTime,
  formatDay,
  formatLatency,
  formatNumber,
  formatShare,
  formatSpan,
  formatTime,
} from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Checkbox } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { historyHref } from "./addresses.ts";
import { VersionFilter } from "./filters.tsx";

type Step = Activity["steps"][number];

type Range = "1h" | "24h" | "7d";

const ranges = [
  { value: "1h", label: t("1 hour") },
  { value: "24h", label: t("24 hours") },
  { value: "7d", label: t("7 days") },
] satisfies { value: Range; label: string }[];

const latencyOf = (ms: number | null): string => (ms === null ? "—" : formatLatency(ms));

const columns: Column<Step>[] = [
  { title: t("Time"), cell: ({ time }) => formatDateTime(time) },
  { title: t("Calls"), isNumber: true, cell: ({ calls }) => formatNumber(calls) },
  { title: t("Errors"), isNumber: true, cell: ({ errors }) => formatNumber(errors) },
  { title: t("Mean latency"), isNumber: true, cell: ({ mean_ms }) => latencyOf(mean_ms) },
  { title: t("Highest latency"), isNumber: true, cell: ({ max_ms }) => latencyOf(max_ms) },
];

export function MetricsTab({ fn }: { fn: FunctionView }): ReactNode {
  const [{ range: asked, version, view }, setFilters] = useFilters();
  const range = ranges.find(({ value }) => value === asked)?.value ?? "1h";
  const asTable = view === "table";
  const query = usePolled(functionApi.activity, { ...named(fn.name), query: { range, version } });
  const failures = query.data?.steps.some(({ errors }) => errors > 0) && {
    failed: "true",
    version,
    since: query.data.steps[0]?.time,
  };
  return (
    <>
      <div className="row spread wrap">
        <div className="row wrap">
          <Segments
            label={t("Period")}
            options={ranges}
            value={range}
            onChange={(range) => setFilters({ range }, { push: true })}
          />
          <VersionFilter fn={fn} />
          {query.data && (
            <span className="muted">
              {t("In steps of {span}", { span: formatSpan(query.data.step_sec * 1000) })}
            </span>
          )}
        </div>
        <div className="row wrap metrics-options">
          {failures && <a href={historyHref(fn.name, failures)}>{t("Show the failed calls")}</a>}
          <Checkbox
            label={t("Show as a table")}
            checked={asTable}
            onChange={(isOn) => setFilters({ view: isOn ? "table" : "" })}
          />
        </div>
      </div>
      <Loaded query={query}>
        {({ steps }) =>
          asTable || steps.every(({ calls }) => calls === 0) ? (
            <Table
              label={t("Metrics")}
              columns={columns}
              rows={steps.filter(({ calls }) => calls > 0).reverse()}
              keyOf={({ time }) => time}
              empty={t("No calls in this period.")}
            />
          ) : (
            <Charts
              steps={steps}
              formatTick={range === "7d" ? formatDay : (time) => formatTime(time, "short")}
            />
          )
        }
      </Loaded>
    </>
  );
}

function Charts({ steps, formatTick }: { steps: Step[]; formatTick(time: string): string }): ReactNode {
  const sum = (of: (step: Step) => number): number => steps.reduce((total, step) => total + of(step), 0);
  const calls = sum((step) => step.calls);
  const errors = sum((step) => step.errors);
  const describe = (mean: number | null, highest: number | null): string =>
    t("mean {mean}, highest {highest}", { mean: latencyOf(mean), highest: latencyOf(highest) });
  return (
    <div className="charts">
      <BarChart
        title={t("Calls")}
        headline={formatNumber(calls)}
        formatValue={formatNumber}
        formatTick={formatTick}
        bars={steps.map(({ time, calls }) => ({ time, value: calls, description: formatNumber(calls) }))}
      />
      <BarChart
        title={t("Errors")}
        tone="danger"
        headline={`${formatNumber(errors)} (${formatShare(errors, calls)})`}
        formatValue={formatNumber}
        formatTick={formatTick}
        bars={steps.map(({ time, errors }) => ({ time, value: errors, description: formatNumber(errors) }))}
      />
      <BarChart
        title={t("Latency")}
        formatValue={formatLatency}
        formatTick={formatTick}
        headline={
          calls > 0
            ? describe(
                sum((step) => step.calls * (step.mean_ms ?? 0)) / calls,
                Math.max(...steps.map(({ max_ms }) => max_ms ?? 0)),
              )
            : "—"
        }
        bars={steps.map(({ time, mean_ms, max_ms }) => ({
          time,
          value: mean_ms ?? 0,
          peak: max_ms ?? 0,
          description: describe(mean_ms, max_ms),
        }))}
      />
    </div>
  );
}
