import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { named, read } from "#web/api/client.ts";
import type { JobRow } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { jobApi } from "./queries.ts";

export function RunAgain({ job }: { job: JobRow }): ReactNode {
  const whyNot = useWhyNot("deploy");
  return (
    <Opener
      label={job.last_run ? t("Run again") : t("Run")}
      icon={Play}
      tone="primary"
      disabled={whyNot !== undefined || job.next_run_id === null}
    >
      {(close) => <RunDialog job={job} onClose={close} />}
    </Opener>
  );
}

function RunDialog({ job, onClose }: { job: JobRow; onClose(): void }): ReactNode {
  // The server refuses this number if someone else has run the job since the dialog opened.
  const [number] = useState(job.next_run_id ?? job.run_id);
  const start = useAction(() => read(jobApi.runs.$post({ ...named(job.name), json: { run_id: number } })), {
    announce: t("Run {number} has been asked for", { number }),
    onDone: onClose,
  });
  return (
    <Dialog
      title={t("Run {name}?", { name: job.name })}
      action={t("Run")}
      progress={start}
      onSubmit={start.run}
      onClose={onClose}
    >
      <p>
        {t("This is run {number}. It calls the function {name} once, with the job's event.", {
          number,
          name: job.function,
        })}
      </p>
      {number > job.run_id && (
        <Notice
          tone="info"
          title={
            job.managed_by === "terraform" ? t("Managed by Terraform") : t("If Terraform manages this job")
          }
        >
          <p>
            {t(
              "After this, Terraform runs it only with a run_id above {number}. Set it to {number} there to keep the plan empty.",
              { number },
            )}
          </p>
        </Notice>
      )}
    </Dialog>
  );
}
