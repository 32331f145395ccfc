import type { ReactNode } from "react";
import { actorText, doorText } from "#web/account/authors.ts";
import { api } from "#web/api/client.ts";
import { useAccount, usePolled } from "#web/api/queries.ts";
import { useFunctionState } from "#web/functions/state.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Notice } from "#web/ui/notice.tsx";
import type { CodeDraft } from "./draft.ts";
import { DiscardDraft } from "./draft-notices.tsx";

const MOST_SHOWN = 4;

/** The actions of the audit trail that can change which code the editor shows. */
const deeds = new Map([
  ["function.create", t("created the function")],
  ["function.delete", t("deleted the function")],
  ["function.deploy", t("deployed other code")],
  ["function.update", t("deployed other code")],
  ["function.rollback", t("rolled back")],
  ["function.traffic", t("moved the traffic")],
  ["function.discard", t("discarded a failed deploy")],
]);

interface Props {
  name: string;
  draft: CodeDraft;
  onOverwrite(): void;
}

/** Says that the code has changed under a draft, and who changed it where the audit trail can be read. */
export function Conflict({ name, draft, onOverwrite }: Props): ReactNode {
  const { can, whyNot } = useFunctionState();
  const me = useAccount().data?.actor;
  const trail = usePolled(api.audit, { query: { target: name, limit: 50 } }).data?.items ?? [];
  const events = trail
    .filter(({ time, failure }) => !failure && Date.parse(time) >= draft.basedAt)
    .filter(
      ({ action, changes }) =>
        deeds.has(action) && (action !== "function.update" || changes.includes("code")),
    );
  const isOthers = me !== undefined && events.length > 0 && events.every(({ actor }) => actor !== me);
  return (
    <Notice
      tone="warning"
      title={
        isOthers
          ? t("Someone else has changed this function")
          : t("The code has changed since you began to edit")
      }
    >
      {events.length > 0 && (
        <ul>
          {events.slice(0, MOST_SHOWN).map(({ time, action, actor, door }) => (
            <li key={time + action}>
              <time dateTime={time}>{formatDateTime(time)}</time> ·{" "}
              {actor === me ? t("You") : actorText(actor)} ({doorText(door)}): {deeds.get(action)}
            </li>
          ))}
        </ul>
      )}
      <p>
        {t(
          "The editor shows your changes on top of the new code. Deploying them replaces the files that you changed, and keeps the rest.",
        )}
      </p>
      <div className="row wrap">
        <Button disabled={!can.deploy} title={whyNot.deploy} onClick={onOverwrite}>
          {t("Deploy mine anyway")}
        </Button>
        <DiscardDraft name={name} label={t("Discard mine")} />
      </div>
    </Notice>
  );
}

/** For the function's other tabs, from which a deploy can be tried too. */
export function BriefConflict({ name }: { name: string }): ReactNode {
  return (
    <Notice tone="warning" title={t("The code has changed since you began to edit")}>
      <a href={`#/functions/${name}/code`}>{t("Deploy or discard your changes in the editor.")}</a>
    </Notice>
  );
}
