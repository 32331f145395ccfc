import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useAccount } from "#web/api/queries.ts";
import type { FunctionDetail, TriggerView } from "#web/api/types.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { t } from "#web/i18n/index.ts";
import { useJobs } from "#web/jobs/queries.ts";
import { JobTable } from "#web/jobs/table.tsx";
import { whyNoQueueTriggers } from "#web/queues/availability.ts";
import { hrefOf } from "#web/shell/router.ts";
import { AddQueueTrigger, AddSchedule } from "#web/triggers/add-trigger.tsx";
import { RouteDialog, ScheduleDialog } from "#web/triggers/own-dialogs.tsx";
import { ofType, useTriggersOf } from "#web/triggers/queries.ts";
import { TriggerTable } from "#web/triggers/tables.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Section } from "#web/ui/section.tsx";
import { Edit } from "./editing.tsx";
import { HostsSection } from "./hosts-section.tsx";

export function TriggersTab({ fn }: { fn: FunctionDetail }): ReactNode {
  const triggers = useTriggersOf(fn.name);
  const jobs = useJobs().data?.filter((job) => job.function === fn.name) ?? [];
  return (
    <>
      {!fn.read_only && <Loaded query={triggers}>{(all) => <Triggers fn={fn} all={all} />}</Loaded>}
      {jobs.length > 0 && (
        <Section title={t("Jobs")} description={t("Each calls it once for every run.")}>
          <JobTable isOfOneFunction jobs={jobs} empty="" />
        </Section>
      )}
    </>
  );
}

function Triggers({ fn, all }: { fn: FunctionDetail; all: TriggerView[] }): ReactNode {
  const { can } = useFunctionState();
  const account = useAccount().data;
  const adding = {
    page: `/functions/${fn.name}/triggers`,
    fixed: { function: fn.name },
    disabled: !can.deploy,
  };
  const [schedules, watches] = [ofType(all, "schedule"), ofType(all, "watch")];
  return (
    <>
      <Section
        title={t("Routes")}
        description={t("The URLs at which it answers.")}
        action={<Edit fn={fn} label={t("Edit route")} draft="triggers route" dialog={RouteDialog} />}
      >
        <TriggerTable
          isOfOneFunction
          type="route"
          label={t("Routes")}
          rows={ofType(all, "route")}
          empty={t("It has no route. A schedule and the test panel can still call it.")}
        />
        {fn.async && (
          <p className="section-part">
            <a href={hrefOf("/queues", { view: "async", function: fn.name })}>
              {t("Its calls are async: see how they stand")}
            </a>
          </p>
        )}
      </Section>
      <HostsSection fn={fn} />
      <Section
        title={t("Schedules")}
        description={t("Each calls it at set times, which are shown in your time zone.")}
        action={
          <div className="row wrap">
            <Edit
              fn={fn}
              {...(schedules.length > 0
                ? { label: t("Edit schedule") }
                : { label: t("Add schedule"), icon: Plus })}
              draft="triggers schedule"
              dialog={ScheduleDialog}
            />
            {(schedules.length > 0 || fn.kind === "plain") && <AddSchedule {...adding} />}
          </div>
        }
      >
        <TriggerTable
          isOfOneFunction
          type="schedule"
          label={t("Schedules")}
          rows={schedules}
          empty={t("It has no schedule.")}
        />
      </Section>
      <Section
        title={t("Queue triggers")}
        description={t("Each calls it with the messages of a queue.")}
        action={<AddQueueTrigger {...adding} />}
      >
        <TriggerTable
          isOfOneFunction
          type="queue"
          label={t("Queue triggers")}
          rows={ofType(all, "queue")}
          empty={whyNoQueueTriggers(account) ?? t("It reads no queue.")}
        />
      </Section>
      {watches.length > 0 && (
        <Section title={t("Kubernetes events")}>
          <TriggerTable isOfOneFunction type="watch" label={t("Kubernetes events")} rows={watches} empty="" />
        </Section>
      )}
    </>
  );
}
