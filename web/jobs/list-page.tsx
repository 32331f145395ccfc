import type { ReactNode } from "react";
import type { JobRow } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useFilters } from "#web/shell/router.ts";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { phaseOf, phases } from "./phase.tsx";
import { useJobs } from "./queries.ts";
import { JobTable } from "./table.tsx";

export function JobsPage(): ReactNode {
  return (
    <Page
      title={t("Jobs")}
      summary={t("Work that is done once each time it is asked for, such as a migration.")}
    >
      <Loaded query={useJobs()}>
        {(jobs) =>
          jobs.length > 0 ? (
            <Jobs jobs={jobs} />
          ) : (
            <p className="card empty">
              {t("There are no jobs. Terraform's sless_job makes one, and so does the sless API.")}
            </p>
          )
        }
      </Loaded>
    </Page>
  );
}

function Jobs({ jobs }: { jobs: JobRow[] }): ReactNode {
  const [{ q = "", state = "" }, setFilters] = useFilters();
  const search = q.trim().toLowerCase();
  const shown = jobs.filter(
    (job) =>
      (!state || phaseOf(job) === state) && [job.name, job.function].some((name) => name.includes(search)),
  );
  return (
    <>
      <div className="row wrap list-filters">
        <Search label={t("Search jobs")} value={q} onChange={(q) => setFilters({ q })} />
        <select
          aria-label={t("State")}
          value={state}
          onChange={(event) => setFilters({ state: event.target.value })}
        >
          <option value="">{t("Any state")}</option>
          {Object.entries(phases).map(([phase, { text }]) => (
            <option key={phase} value={phase}>
              {text}
            </option>
          ))}
        </select>
      </div>
      <JobTable jobs={shown} empty={t("Nothing matches.")} />
    </>
  );
}
