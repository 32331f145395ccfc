// Adds a queue trigger or a further schedule. What the page already says, such as the function, is not asked for.

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { api, read } from "#web/api/client.ts";
import { useAccount } from "#web/api/queries.ts";
import { FunctionSelect } from "#web/functions/names.tsx";
import { t } from "#web/i18n/index.ts";
import { QueueField } from "#web/queues/queue-field.tsx";
import { useDraft } from "#web/shell/drafts.ts";
import { useFormDraft, useSave } from "#web/shell/form-draft.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { TextField } from "#web/ui/form.tsx";
import { CronField } from "./cron-field.tsx";

const BLANK = { function: "", queue: "", retries: "5", cron: "" };

type Values = typeof BLANK;

interface Props {
  /** The address of the page, which holds the draft. */
  page: string;
  fixed?: Partial<Pick<Values, "function" | "queue">>;
  tone?: "primary";
  disabled?: boolean;
}

interface TypedProps extends Props {
  type: "queue" | "schedule";
  title: string;
}

export function AddSchedule(props: Props): ReactNode {
  return <Add {...props} type="schedule" title={t("Add schedule")} />;
}

export function AddQueueTrigger(props: Props): ReactNode {
  if (!useAccount().data?.has_queues) return null;
  return <Add {...props} type="queue" title={t("Add queue trigger")} />;
}

function draftKeyOf({ page, type }: TypedProps): string {
  return `${page} new ${type} trigger`;
}

function Add(props: TypedProps): ReactNode {
  const [draft] = useDraft(draftKeyOf(props));
  const whyNot = useWhyNot("deploy");
  if (!useAccount().data?.has_operator) return null;
  return (
    <div className="row wrap">
      {draft !== undefined && <Badge tone="warning">{t("Not saved")}</Badge>}
      <Opener
        label={props.title}
        icon={Plus}
        tone={props.tone}
        disabled={props.disabled || whyNot !== undefined}
      >
        {(close) => <AddDialog {...props} onClose={close} />}
      </Opener>
    </div>
  );
}

function AddDialog({ onClose, ...props }: TypedProps & { onClose(): void }): ReactNode {
  const { type, title, fixed } = props;
  const { values, bind } = useFormDraft(draftKeyOf(props), { ...BLANK, ...fixed });
  const json =
    type === "queue"
      ? { type, function: values.function, queue: values.queue.trim(), max_retries: Number(values.retries) }
      : { type, function: values.function, cron: values.cron.trim() };
  const add = useSave([draftKeyOf(props)], () => read(api.triggers.$post({ json })), {
    announce: t("Added"),
    onDone: onClose,
  });
  return (
    <Dialog
      title={title}
      action={t("Add")}
      isAllowed={values.function !== ""}
      progress={add}
      onSubmit={add.run}
      onCancel={add.discard}
      onClose={onClose}
    >
      {!fixed?.function && <FunctionSelect {...bind("function")} />}
      {type === "schedule" && <CronField required {...bind("cron")} />}
      {type === "queue" && !fixed?.queue && <QueueField {...bind("queue")} />}
      {type === "queue" && (
        <TextField
          label={t("Retries")}
          hint={t("After these, a message that still fails becomes a dead letter.")}
          {...{ type: "number", min: 0, max: 20, required: true }}
          {...bind("retries")}
        />
      )}
    </Dialog>
  );
}
