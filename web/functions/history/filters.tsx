// The controls that pick calls and lines. Each keeps its value in the page's address.
import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { type Filters, useFilters } from "#web/shell/router.ts";
import { IconButton } from "#web/ui/button.tsx";

type Option = [value: string, text: string];

const DAY_MS = 86_400_000;
const CUSTOM = "custom";
const periods: Option[] = [
  ["", t("Any time")],
  ["15m", t("Last 15 minutes")],
  ["1h", t("Last hour")],
  ["24h", t("Last 24 hours")],
  ["7d", t("Last 7 days")],
];

/** Those of the address's filters that have these names. */
export function useNamedFilters(names: readonly string[]): Filters {
  const [all] = useFilters();
  return Object.fromEntries(names.flatMap((name) => (all[name] ? [[name, all[name]]] : [])));
}

interface ChoiceProps {
  label: string;
  options: Option[];
  value: string;
  onChange(value: string): void;
}

function Choice({ label, options, value, onChange }: ChoiceProps): ReactNode {
  // An address may hold a value that is not offered, and the control must not show another.
  const all: Option[] = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {all.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SelectFilter({
  name,
  ...rest
}: {
  name: string;
  label: string;
  options: Option[];
}): ReactNode {
  const [filters, setFilters] = useFilters();
  return (
    <Choice
      {...rest}
      value={filters[name] ?? ""}
      onChange={(value) => setFilters({ [name]: value }, { push: true })}
    />
  );
}

/** The kept versions, newest first, and the chosen one even if it is no longer kept. */
export function useVersionOptions(fn: FunctionView, chosen: string | undefined): Option[] {
  const { data } = useQuery({
    queryKey: [pathOf(fn.name, "/versions"), "until", fn.latest_version],
    queryFn: () => read(functionApi.versions.$get(named(fn.name))),
  });
  const numbers = new Set([
    ...(data?.items ?? []).map(({ version }) => String(version)),
    ...(chosen ? [chosen] : []),
  ]);
  return [...numbers].map((number) => [number, t("Version {number}", { number })]);
}

export function VersionFilter({ fn }: { fn: FunctionView }): ReactNode {
  const options = useVersionOptions(fn, useFilters()[0].version);
  if (options.length === 0) return null;
  return <SelectFilter name="version" label={t("Version")} options={[["", t("All versions")], ...options]} />;
}

export function PeriodFilter(): ReactNode {
  const [{ since = "", until }, setFilters] = useFilters();
  const isCustom = until !== undefined || isMoment(since);
  const choose = (period: string): void => {
    const dayAgo = new Date(Math.floor((Date.now() - DAY_MS) / 60_000) * 60_000).toISOString();
    setFilters({ since: period === CUSTOM ? dayAgo : period, until: undefined }, { push: true });
  };
  return (
    <>
      <Choice
        label={t("Period")}
        options={[...periods, [CUSTOM, t("Custom period")]]}
        value={isCustom ? CUSTOM : since}
        onChange={choose}
      />
      {isCustom && (
        <>
          <MomentFilter name="since" label={t("Since")} />
          <MomentFilter name="until" label={t("Until")} />
        </>
      )}
    </>
  );
}

function isMoment(text: string): boolean {
  return /^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text));
}

/** The address has the time in UTC, so that a shared link means the same everywhere. */
function MomentFilter({ name, label }: { name: "since" | "until"; label: string }): ReactNode {
  const [{ [name]: value = "" }, setFilters] = useFilters();
  const time = new Date(value);
  const local = isMoment(value)
    ? new Date(+time - time.getTimezoneOffset() * 60_000).toJSON().slice(0, 19)
    : "";
  return (
    <label className="moment">
      <span className="muted">{label}</span>
      <input
        type="datetime-local"
        step={1}
        max="9999-12-31T23:59:59"
        value={local}
        onChange={({ target }) => {
          // A time that is half typed has no value yet.
          if (!target.validity.badInput) setFilters({ [name]: new Date(target.value).toJSON() ?? undefined });
        }}
      />
    </label>
  );
}

/** A filter that only a link sets. */
export function FilterChip({ name, label }: { name: string; label: string }): ReactNode {
  const [{ [name]: value }, setFilters] = useFilters();
  if (!value) return null;
  return (
    <span className="filter-chip">
      <span className="muted">{label}</span>
      <span className="mono clipped" title={value}>
        {value}
      </span>
      <IconButton
        icon={X}
        label={t("Remove this filter")}
        onClick={() => setFilters({ [name]: undefined }, { push: true })}
      />
    </span>
  );
}

export function ClearFilters({ filters }: { filters: Filters }): ReactNode {
  const [, setFilters] = useFilters();
  const names = Object.keys(filters);
  if (names.length === 0) return null;
  const clear = (): void =>
    setFilters(Object.fromEntries(names.map((name) => [name, undefined])), { push: true });
  return (
    <button type="button" className="clear-filters" onClick={clear}>
      {t("Clear filters")}
    </button>
  );
}
