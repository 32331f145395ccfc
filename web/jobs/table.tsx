import type { ReactNode } from "react";
import type { JobRow } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Moment } from "#web/ui/clock.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { PhaseBadge, phaseOf } from "./phase.tsx";

const columns: Column<JobRow>[] = [
  {
    title: t("Job"),
    cell: ({ name }) => (
      <div className="lines">
        <a className="name" href={`#/jobs/${name}`}>
          {name}
        </a>
      </div>
    ),
  },
  { title: t("State"), cell: (job) => <PhaseBadge phase={phaseOf(job)} /> },
  {
    title: t("Function"),
    cell: (job) => (
      <div className="lines">
        {job.has_own_code ? t("Its own code") : <FunctionLink name={job.function} />}
      </div>
    ),
  },
  {
    title: t("Last run"),
    cell: ({ last_run: run }) =>
      run && (
        <div className="lines">
          {t("Run {number}", { number: run.run_id })}
          <small>{run.started_at && <Moment time={run.started_at} precision="medium" />}</small>
        </div>
      ),
  },
  {
    title: t("Result or cause"),
    cell({ phase, message, last_run: run }) {
      const cause = message ?? (phase === "Failed" ? run?.error : null);
      if (cause)
        return <span className={`excerpt ${phase === "Failed" ? "cause" : ""}`}>{inLocale(cause)}</span>;
      return phase === "Succeeded" ? <span className="excerpt mono">{run?.result}</span> : null;
    },
  },
];

interface Props {
  jobs: JobRow[];
  empty: string;
  /** On a function's own page its name is not repeated. */
  isOfOneFunction?: boolean;
}

export function JobTable({ jobs, empty, isOfOneFunction }: Props): ReactNode {
  const shown = columns.filter(({ title }) => !isOfOneFunction || title !== t("Function"));
  return <Table label={t("Jobs")} columns={shown} rows={jobs} keyOf={({ name }) => name} empty={empty} />;
}
