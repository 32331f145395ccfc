import { Download, Pause, Play } from "lucide-react";
import { memo, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { FunctionView, LogPage } from "#web/api/types.ts";
import { formatDay, formatTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { download } from "#web/ui/download.ts";
import { Checkbox, Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { Scroller } from "#web/ui/output.tsx";
import { useLog } from "./use-log.ts";

type Entry = LogPage["items"][number];

export function LogsTab({ fn: { name } }: { fn: FunctionView }): ReactNode {
  const [isLive, setLive] = useState(true);
  const [filter, setFilter] = useState("");
  const [onlyErrors, setOnlyErrors] = useState(false);
  const { query, earlier } = useLog(name, isLive);
  const { items = [], start = 0 } = query.data ?? {};
  const shown = items
    .map((entry, index) => ({ ...entry, number: start + index }))
    .filter(
      ({ line, stream }) =>
        line.toLowerCase().includes(filter.toLowerCase()) && (!onlyErrors || stream === "stderr"),
    );
  const save = (): void =>
    download(`${name}.log`, new Blob(shown.map(({ time, stream, line }) => `${time} ${stream} ${line}\n`)));
  return (
    <>
      <div className="row spread wrap">
        <div className="row wrap">
          <Search label={t("Filter lines")} value={filter} onChange={setFilter} />
          <Checkbox label={t("Only stderr")} checked={onlyErrors} onChange={setOnlyErrors} />
        </div>
        <div className="row wrap">
          {isLive ? (
            <Badge tone="good">
              <i className="dot building" />
              {t("Live")}
            </Badge>
          ) : (
            <Badge>{t("Paused")}</Badge>
          )}
          <Button icon={isLive ? Pause : Play} disabled={!query.data} onClick={() => setLive(!isLive)}>
            {isLive ? t("Pause") : t("Resume")}
          </Button>
          <Button icon={Download} disabled={shown.length === 0} onClick={save}>
            {t("Download")}
          </Button>
        </div>
      </div>
      <Failure error={earlier.error} />
      <Loaded query={query}>
        {({ older }) => (
          <Tail>
            {older && (
              <div className="row centred">
                <Button busy={earlier.isPending} onClick={() => earlier.mutate()}>
                  {t("Show earlier lines")}
                </Button>
              </div>
            )}
            {shown.map(({ number, ...entry }) => (
              <Line key={number} {...entry} />
            ))}
            {shown.length === 0 && (
              <p className="empty">
                {items.length > 0
                  ? t("No line matches.")
                  : t("Nothing has been printed yet. Lines appear here as they come.")}
              </p>
            )}
          </Tail>
        )}
      </Loaded>
    </>
  );
}

const Line = memo(({ time, stream, line }: Entry) => (
  <div className={`line ${stream}`}>
    <time dateTime={time} title={`${time} ${stream}`}>
      {formatDay(time)} {formatTime(time)}
    </time>
    <span>{line}</span>
  </div>
));

/** Keeps to the end, unless the reader has scrolled away from it. */
function Tail({ children }: { children: ReactNode }): ReactNode {
  const box = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  });
  return (
    <Scroller
      ref={box}
      label={t("Logs")}
      role="log"
      className="card log"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {children}
    </Scroller>
  );
}
