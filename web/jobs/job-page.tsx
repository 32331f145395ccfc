import type { ReactNode } from "react";
import { isNotFound } from "#web/api/client.ts";
import type { JobDetail, RunView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { formatLatency, formatSeconds } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { CallLinks } from "#web/queues/links.tsx";
import { Badge } from "#web/ui/badge.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Page } from "#web/ui/page.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { PhaseBadge, phaseOf } from "./phase.tsx";
import { useEarlierRuns, useJob } from "./queries.ts";
import { RunAgain } from "./run-again.tsx";

export function JobPage({ name }: { name: string }): ReactNode {
  const { data, error } = useJob(name);
  const job = isNotFound(error) ? undefined : data;
  return (
    <Page
      title={name}
      badges={
        job && (
          <>
            {!error && <PhaseBadge phase={phaseOf(job)} />}
            {job.managed_by === "terraform" && <Badge>Terraform</Badge>}
          </>
        )
      }
      summary={<a href="#/jobs">{t("All jobs")}</a>}
      actions={job && <RunAgain job={job} />}
    >
      <Loaded query={{ data: job, error }}>
        {(job) => (
          <>
            <Obstacle job={job} />
            <Runs job={job} />
            <Definition job={job} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Obstacle({ job: { phase, message, run_id: number } }: { job: JobDetail }): ReactNode {
  if (!message) return null;
  if (phase !== "Failed")
    return (
      <Notice tone="progress" title={t("Run {number} is waiting", { number })}>
        <p>{inLocale(message)}</p>
      </Notice>
    );
  return (
    <Notice tone="danger" title={t("Run {number} could not start, so nothing has run", { number })}>
      <Output label={t("Cause")} text={inLocale(message)} />
    </Notice>
  );
}

function Definition({ job }: { job: JobDetail }): ReactNode {
  const code = job.has_own_code ? (
    <a href={`#/functions/${job.function}`}>{t("Its own code")}</a>
  ) : (
    <FunctionLink name={job.function} />
  );
  return (
    <Section
      title={t("Settings")}
      description={t("They are changed in Terraform, or through the sless API.")}
    >
      <Facts
        facts={[
          [t("Function"), code],
          [t("Timeout"), formatSeconds(job.timeout_sec)],
        ]}
      />
      <Facts facts={[[t("Event"), <Output key="event" label={t("Event")} text={job.event_json} />]]} />
    </Section>
  );
}

function Runs({ job }: { job: JobDetail }): ReactNode {
  const { data: earlier = [], error } = useEarlierRuns(job);
  return (
    <Section title={t("Runs")} description={t("The latest 50, for as long as the history is kept.")}>
      {job.last_run ? (
        <ul className="entries">
          {[job.last_run, ...earlier].map((run) => (
            <Run key={run.run_id} run={run} />
          ))}
        </ul>
      ) : (
        <p className="empty">{t("It has not run yet.")}</p>
      )}
      {error && (
        <div className="section-part">
          <Failure title={t("Its earlier runs cannot be read")} error={error} />
        </div>
      )}
    </Section>
  );
}

function Run({ run }: { run: RunView }): ReactNode {
  const { run_id: number, started_at, ended_at, request_id, result, error } = run;
  return (
    <li>
      <div className="row wrap spread">
        <div className="row wrap">
          <strong>{t("Run {number}", { number })}</strong>
          <PhaseBadge phase={run.state} />
          <span className="muted">
            {started_at && <Moment time={started_at} precision="medium" />}
            {started_at && ended_at && ` · ${formatLatency(Date.parse(ended_at) - Date.parse(started_at))}`}
          </span>
        </div>
        {request_id && <CallLinks name={run.function} id={request_id} hasEnded={run.state !== "running"} />}
      </div>
      {result !== null && <Output label={t("Result of run {number}", { number })} text={result} />}
      {error !== null && (
        <div className="cause">
          <Output label={t("Why run {number} failed", { number })} text={inLocale(error)} />
        </div>
      )}
    </li>
  );
}
