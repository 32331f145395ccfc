import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FunctionView } from "#web/api/types.ts";
import { formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { type Filters, useFilters } from "#web/shell/router.ts";
import { Button } from "#web/ui/button.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure } from "#web/ui/notice.tsx";
import {
  ClearFilters,
  FilterChip,
  PeriodFilter,
  SelectFilter,
  useNamedFilters,
  VersionFilter,
} from "./filters.tsx";
import { LiveControl } from "./live.tsx";
import { LogView } from "./log-view.tsx";
import { useLog, useLogDownload } from "./use-log.ts";

const FILTERS = ["q", "request_id", "stream", "level", "version", "since", "until"];
const LEVELS = ["debug", "info", "warn", "error", "fatal"];
const FOLLOW_MS = 1000;

export function LogsTab({ fn }: { fn: FunctionView }): ReactNode {
  const [, setFilters] = useFilters();
  const filters = useNamedFilters(FILTERS);
  // Back undoes a whole search, and not each of its letters.
  const search = (q: string): void => setFilters({ q }, { push: !filters.q });
  return (
    <div className="logs">
      <div className="filter-bar">
        <Search label={t("Search the logs")} value={filters.q ?? ""} onChange={search} />
        <SelectFilter
          name="stream"
          label={t("Stream")}
          options={[
            ["", t("Both streams")],
            ["stdout", "stdout"],
            ["stderr", "stderr"],
          ]}
        />
        <SelectFilter
          name="level"
          label={t("Level")}
          options={[["", t("Any level")], ...LEVELS.map((level): [string, string] => [level, `≥ ${level}`])]}
        />
        <VersionFilter fn={fn} />
        <PeriodFilter />
        <FilterChip name="request_id" label={t("Request ID")} />
        <ClearFilters filters={filters} />
      </div>
      <MatchingLines key={JSON.stringify(filters)} name={fn.name} filters={filters} />
    </div>
  );
}

function MatchingLines({ name, filters }: { name: string; filters: Filters }): ReactNode {
  const [isPaused, setPaused] = useState(false);
  const log = useLog(name, filters, isPaused ? undefined : () => FOLLOW_MS, "end");
  const saving = useLogDownload(name, filters);
  const { items = [], older, isBehind = false } = log.query.data ?? {};
  const resume = (): void => {
    setPaused(false);
    log.catchUp();
  };
  return (
    <section className="card pane" aria-label={t("Lines")}>
      <div className="toolbar">
        <Extent count={items.length} hasMore={Boolean(older) || isBehind} filters={filters} />
        <div className="row wrap">
          <LiveControl
            query={log.query}
            isPaused={isPaused || isBehind}
            onPause={() => setPaused(true)}
            onResume={resume}
          />
          <Button
            icon={Download}
            disabled={items.length === 0}
            busy={saving.isPending}
            onClick={() => saving.run()}
          >
            {t("Download")}
          </Button>
        </div>
      </div>
      <Failure error={saving.error} />
      <Loaded query={log.query}>
        {() => (
          <LogView log={log} label={t("Logs")} className="all-lines" name={name} marked={filters.q}>
            <NoLines filters={filters} />
          </LogView>
        )}
      </Loaded>
    </section>
  );
}

function Extent({
  count,
  hasMore,
  filters,
}: {
  count: number;
  hasMore: boolean;
  filters: Filters;
}): ReactNode {
  const [, setFilters] = useFilters();
  const id = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.exec(filters.q?.trim() ?? "")?.[0];
  // An ID is seldom in a line's text.
  if (id)
    return (
      <Button onClick={() => setFilters({ q: undefined, request_id: id }, { push: true })}>
        {t("Show the lines of this request")}
      </Button>
    );
  const values = { count: formatNumber(count) };
  return (
    <span className="muted">
      {count > 0 &&
        (hasMore
          ? t("Lines shown: {count}. Download to get them all.", values)
          : t("Lines: {count}", values))}
    </span>
  );
}

function NoLines({ filters }: { filters: Filters }): ReactNode {
  if (Object.keys(filters).length === 0)
    return <p className="empty">{t("Nothing has been printed lately. Lines appear here as they come.")}</p>;
  return (
    <p className="empty">
      {t("No line matches.")} {filters.level && t("Only a line of JSON has a level.")}
    </p>
  );
}
