import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { pathOf } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { logLineInLocale } from "#web/i18n/server-text.ts";
import { IconButton } from "#web/ui/button.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { logsHref } from "./addresses.ts";
import type { Call } from "./call-labels.tsx";
import { LogView } from "./log-view.tsx";
import { useSlowingInterval } from "./use-call.ts";
import { type Line, readLines, useLog, useLogDownload } from "./use-log.ts";

/** A line's time may come from another machine's clock than its call's. */
const SLACK_MS = 250;

interface Props {
  name: string;
  id: string;
  /** Newest first. */
  attempts: Call[];
}

/** What one request printed. */
export function CallLines({ name, id, attempts }: Props): ReactNode {
  const filters = { request_id: id };
  const [newest, setNewest] = useState<number>();
  // A stack ends in the runtime's own frames, so the first lines say more.
  const log = useLog(name, filters, useSlowingInterval(`${attempts.length} ${newest}`), "start");
  const { start = 0, items = [], older, isBehind } = log.query.data ?? {};
  if (newest !== start + items.length) setNewest(start + items.length);
  const saving = useLogDownload(name, filters);
  return (
    <>
      <div className="field">
        <div className="row spread wrap">
          <h3 className="label">{t("Lines of this call")}</h3>
          <span className="row tight">
            <a href={logsHref(name, filters)}>{t("Open in the logs")}</a>
            <IconButton
              icon={Download}
              label={t("Download the lines")}
              disabled={items.length === 0}
              aria-disabled={saving.isPending}
              onClick={() => saving.run()}
            />
          </span>
        </div>
        <Failure error={saving.error} />
        <Loaded query={log.query}>
          {() =>
            items.length === 0 ? (
              <p className="muted">{t("No line has this call's ID.")}</p>
            ) : (
              <LogView
                log={log}
                label={t("Lines of this call")}
                className="own-lines"
                headingOf={attempts.length > 1 ? (line) => attemptOf(line, attempts) : undefined}
              />
            )
          }
        </Loaded>
        {(older || isBehind) && (
          <small>{t("There are more lines. Shown: {count}", { count: items.length })}</small>
        )}
      </div>
      {attempts[0] && !attempts[0].skipped && <LinesWithoutId name={name} call={attempts[0]} />}
    </>
  );
}

/** The attempts share an ID, so only the time can tell which of them wrote a line. */
function attemptOf(line: Line, attempts: Call[]): string | undefined {
  const time = Date.parse(line.time);
  const distanceTo = (call: Call): number =>
    Math.max(Date.parse(call.time) - time, time - Date.parse(call.time) - call.duration_ms, 0);
  const nearest = attempts.reduce((best, call) => (distanceTo(call) < distanceTo(best) ? call : best));
  if (distanceTo(nearest) > SLACK_MS || nearest.attempt === null) return t("Outside the attempts shown");
  return t("Attempt {number}", { number: nearest.attempt });
}

/** Code that is loading, a child process and a plain Fission function all print without a call's ID. */
function LinesWithoutId({ name, call }: { name: string; call: Call }): ReactNode {
  const start = Date.parse(call.time);
  const period = {
    since: new Date(start - SLACK_MS).toISOString(),
    until: new Date(start + call.duration_ms + SLACK_MS).toISOString(),
  };
  const { data } = useQuery({
    queryKey: [pathOf(name, "/logs"), "without an ID", period],
    queryFn: ({ signal }) => readLines(name, period, signal),
    refetchInterval: useSlowingInterval(call.time),
  });
  const lines = data?.items.filter(({ request_id }) => request_id === null) ?? [];
  if (lines.length === 0) return null;
  return (
    <div className="field">
      <h3 className="label">{t("Printed meanwhile, with no call's ID")}</h3>
      <Output
        label={t("Printed meanwhile, with no call's ID")}
        text={lines.map(({ line }) => logLineInLocale(line)).join("\n")}
      />
      {data?.older && <a href={logsHref(name, period)}>{t("The logs have more lines from that time")}</a>}
    </div>
  );
}
