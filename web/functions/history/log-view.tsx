import { Fragment, memo, type ReactNode, useLayoutEffect } from "react";
import { formatDay, formatTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { logLineInLocale } from "#web/i18n/server-text.ts";
import { Button } from "#web/ui/button.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { Scroller } from "#web/ui/output.tsx";
import { historyHref } from "./addresses.ts";
import { shortId } from "./call-labels.tsx";
import type { Line, Log } from "./use-log.ts";

interface Props {
  log: Log;
  label: string;
  className: string;
  /** The function, if each line is to have its day and a link to its call. */
  name?: string;
  /** The text that was searched for. */
  marked?: string;
  /** Lines that follow each other with the same heading are shown under it. */
  headingOf?(line: Line): string | undefined;
  /** Shown if there is no line. */
  children?: ReactNode;
}

export function LogView({ log, label, className, name, marked, headingOf, children }: Props): ReactNode {
  const { query, earlier, scroll, catchUp } = log;
  const { items = [], start = 0, older, isBehind } = query.data ?? {};
  useLayoutEffect(() => scroll.onLines(start));
  const rows = items.map((line, index) => ({ line, number: start + index, heading: headingOf?.(line) }));
  return (
    <>
      <Failure error={earlier.error} />
      <Scroller
        ref={scroll.box}
        label={label}
        role="log"
        className={`log ${className}`}
        onScroll={scroll.onScroll}
      >
        {older && (
          <div className="row centred">
            <Button busy={earlier.isPending} onClick={() => earlier.run()}>
              {t("Show earlier lines")}
            </Button>
          </div>
        )}
        {rows.map(({ line, number, heading }, index) => (
          <Fragment key={number}>
            {heading !== rows[index - 1]?.heading && <p className="line-heading">{heading}</p>}
            <LogLine line={line} name={name} marked={marked} />
          </Fragment>
        ))}
        {isBehind && (
          <div className="row centred">
            <Button onClick={catchUp}>{t("Show the latest lines")}</Button>
          </div>
        )}
        {items.length === 0 && children}
      </Scroller>
    </>
  );
}

const LogLine = memo(({ line, name, marked }: { line: Line } & Pick<Props, "name" | "marked">) => {
  const { time, stream, level, request_id: call, version } = line;
  const text = logLineInLocale(line.line);
  const details = [time, stream, version && t("Version {number}", { number: version })];
  return (
    <div className={`line ${level ? `level-${level}` : stream}`}>
      <time dateTime={time} title={details.filter(Boolean).join(" · ")}>
        {name && `${formatDay(time)} `}
        {formatTime(time)}
      </time>
      <span>{marked ? withMarks(text, marked) : text}</span>
      {name && call && (
        <a href={historyHref(name, { call })} title={t("Open the call {id}", { id: call })}>
          {shortId(call)}
        </a>
      )}
    </div>
  );
});

/** Marks the first match only, since a long line may have thousands. */
function withMarks(line: string, text: string): ReactNode {
  const match = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i").exec(line);
  if (!match) return line;
  return (
    <>
      {line.slice(0, match.index)}
      <mark>{match[0]}</mark>
      {line.slice(match.index + match[0].length)}
    </>
  );
}
