import type { ReactNode } from "react";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { Usage } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { useIsMissing } from "#web/functions/names.tsx";
import { formatMonth, formatNumber, formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Meter, Stat } from "#web/ui/stat.tsx";
import { type Column, Table } from "#web/ui/table.tsx";

const columns: Column<Usage["by_function"][number]>[] = [
  { title: t("Function"), cell: ({ name }) => <Name name={name} /> },
  { title: t("Calls"), isNumber: true, cell: ({ calls }) => formatNumber(calls) },
  { title: t("Errors"), isNumber: true, cell: ({ errors }) => formatNumber(errors) },
  { title: t("GB-seconds"), isNumber: true, cell: ({ gb_seconds }) => formatNumber(gb_seconds, 3) },
];

/** Usage outlives its function. */
function Name({ name }: { name: string }): ReactNode {
  return useIsMissing()(name) ? (
    <span className="muted">{t("{name} (deleted)", { name })}</span>
  ) : (
    <FunctionLink name={name} />
  );
}

function monthAgo(count: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - count)).toISOString().slice(0, 7);
}

export function UsagePage(): ReactNode {
  const [{ month: asked = "" }, setFilters] = useFilters();
  const month = /^\d{4}-(0[1-9]|1[0-2])$/.test(asked) ? asked : monthAgo(0);
  // Usage is kept for good, so an address may name a month that is not among the recent ones.
  const months = [...new Set([...Array.from({ length: 13 }, (_, count) => monthAgo(count)), month])];
  return (
    <Page
      title={t("Usage")}
      summary={t("By calendar month, in UTC.")}
      actions={
        <select
          aria-label={t("Month")}
          value={month}
          onChange={(event) => setFilters({ month: event.target.value }, { push: true })}
        >
          {months.map((each) => (
            <option key={each} value={each}>
              {formatMonth(each)}
            </option>
          ))}
        </select>
      }
    >
      <Loaded query={usePolled(api.usage, { query: { month } })}>
        {(usage) => (
          <>
            <div className="stats">
              <Stat label={t("Calls")} value={formatNumber(usage.calls)}>
                <small>{t("By all triggers")}</small>
              </Stat>
              <Stat label={t("Errors")} value={formatNumber(usage.errors)}>
                <small>
                  {t("{share} of calls, with a status of 500 or more", {
                    share: formatShare(usage.errors, usage.calls),
                  })}
                </small>
              </Stat>
              <Stat label={t("GB-seconds")} value={formatNumber(usage.gb_seconds, 3)}>
                <small>{t("Memory limit times duration")}</small>
              </Stat>
              <Stat label={t("Functions now")} value={`${usage.functions} / ${usage.max_functions}`}>
                <Meter label={t("Quota in use")} value={usage.functions} max={usage.max_functions} />
              </Stat>
            </div>
            <Table
              label={t("Usage by function")}
              columns={columns}
              rows={usage.by_function.toSorted((a, b) => b.gb_seconds - a.gb_seconds)}
              keyOf={({ name }) => name}
              empty={t("No calls in this period.")}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
