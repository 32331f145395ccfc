import type { ReactNode } from "react";
import { historyHref } from "#web/functions/history/addresses.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { useObstacle } from "./controls.tsx";
import type { TriggerOf } from "./queries.ts";

interface Props {
  schedule: TriggerOf<"schedule">;
}

export function NextRuns({ schedule }: Props): ReactNode {
  const obstacle = useObstacle(schedule);
  if (!schedule.enabled || obstacle) return <span className="muted">{t("None for now")}</span>;
  if (schedule.next_runs.length === 0) return t("Never");
  return (
    <ul className="next-runs">
      {schedule.next_runs.map((time) => (
        <li key={time}>
          <Moment time={time} precision="medium" />
        </li>
      ))}
    </ul>
  );
}

const unknown = {
  read: t("None in the history"),
  unavailable: t("Not known: the history cannot be read"),
  not_kept: t("Not known: Fission's timer keeps no history"),
};

export function LastRun({ schedule: { last_run: run, history, targets } }: Props): ReactNode {
  if (!run) return <span className="muted">{unknown[history]}</span>;
  return (
    <div className="lines last-run">
      <Outcome {...run} />
      <a href={historyHref(targets[0]?.function ?? "", { call: run.request_id })}>
        <Moment time={run.time} precision="medium" />
      </a>
      {run.error && <small className="excerpt">{inLocale(run.error)}</small>}
    </div>
  );
}

function Outcome({ skipped, status, error }: NonNullable<Props["schedule"]["last_run"]>): ReactNode {
  if (skipped) return <Badge tone="warning">{t("Skipped")}</Badge>;
  if (error || status >= 400) return <Badge tone="danger">{t("Failed with {status}", { status })}</Badge>;
  return <Badge tone="good">{t("Succeeded")}</Badge>;
}
