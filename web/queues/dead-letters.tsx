import { RotateCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { named, read } from "#web/api/client.ts";
import type { DeadLetter, QueueView } from "#web/api/types.ts";
import { formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { useFilters } from "#web/shell/router.ts";
import { Button } from "#web/ui/button.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { Section } from "#web/ui/section.tsx";
import { Confirmed } from "./confirmed.tsx";
import { CallLinks } from "./links.tsx";
import { MessageBody } from "./message-body.tsx";
import { queueApi, useDeadLetters } from "./queries.ts";

const FEW = 20;
/** The server reads no more at once. */
const MOST = 100;

const deadApi = queueApi["dead-letters"];

interface Props {
  queue: QueueView;
  /** The functions that read the queue, whose logs may have a message's lines. */
  readers: string[];
}

export function DeadLetters({ queue, readers }: Props): ReactNode {
  const [{ more }, setFilters] = useFilters();
  const limit = more ? MOST : FEW;
  const letters = useDeadLetters(queue, limit);
  return (
    <Section
      title={t("Dead letters")}
      description={t("Messages that ran out of retries. They stay until they are sent again or deleted.")}
      action={queue.dead > 0 && <AllLetters queue={queue} />}
    >
      <Loaded query={letters}>
        {(letters) =>
          letters.length === 0 ? (
            <p className="empty">{queue.dead > 0 ? t("Loading…") : t("There are no dead letters.")}</p>
          ) : (
            <ul className="entries">
              {letters.map((letter) => (
                <Letter key={letter.id} letter={letter} queue={queue} readers={readers} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {queue.dead > limit && (
        <div className="section-part row wrap spread">
          <span className="muted">
            {t("Shown: {shown} of {total}, oldest first.", { shown: limit, total: formatNumber(queue.dead) })}
          </span>
          {!more && <Button onClick={() => setFilters({ more: "true" })}>{t("Show more")}</Button>}
        </div>
      )}
    </Section>
  );
}

function AllLetters({ queue: { name, dead } }: Pick<Props, "queue">): ReactNode {
  const count = t("Dead letters now: {count}.", { count: formatNumber(dead) });
  return (
    <div className="row wrap">
      <Confirmed
        label={t("Send all again")}
        icon={RotateCw}
        action={t("Send again")}
        perform={async () =>
          t("Sent again: {count}", { count: (await read(deadApi.redrive.$post(named(name)))).moved })
        }
      >
        {count} {t("Each goes back to the queue, with fresh retries.")}
      </Confirmed>
      <Confirmed
        label={t("Delete all")}
        icon={Trash2}
        action={t("Delete")}
        tone="danger"
        perform={async () =>
          t("Deleted: {count}", { count: (await read(deadApi.$delete(named(name)))).deleted })
        }
      >
        {count} {t("They are deleted for good. Messages that are waiting stay.")}
      </Confirmed>
    </div>
  );
}

function Letter({ letter, queue, readers }: Props & { letter: DeadLetter }): ReactNode {
  const { id, failed_at, attempts, cause } = letter;
  const address = { param: { ...named(queue.name).param, id: encodeURIComponent(id) } };
  const whyNot = useWhyNot("deploy");
  const resend = useAction(() => read(deadApi[":id"].redrive.$post(address)), { announce: t("Sent again") });
  return (
    <li>
      <div className="row wrap spread">
        <div className="lines">
          <span className="mono">{id}</span>
          <small>
            {failed_at && <Moment time={failed_at} precision="medium" />} ·{" "}
            {t("Attempts: {count}", { count: attempts })}
          </small>
        </div>
        <div className="row wrap">
          {readers.length === 1 && readers.map((name) => <CallLinks key={name} name={name} id={id} />)}
          <Button
            icon={RotateCw}
            busy={resend.isPending}
            disabled={whyNot !== undefined}
            title={whyNot}
            onClick={() => resend.run()}
          >
            {t("Send again")}
          </Button>
          <Confirmed
            isIconOnly
            label={t("Delete the dead letter")}
            icon={Trash2}
            action={t("Delete")}
            tone="danger"
            perform={() =>
              read(deadApi[":id"].$delete(address)).then(() => t("Deleted: {count}", { count: 1 }))
            }
          >
            {t("The message {id} is deleted for good.", { id })}
          </Confirmed>
        </div>
      </div>
      <Failure error={resend.error} />
      {cause && <p className="cause breaking">{inLocale(cause)}</p>}
      {readers.length > 1 &&
        readers.map((name) => (
          <div key={name} className="row wrap">
            <span className="muted breaking">{name}</span>
            <CallLinks name={name} id={id} />
          </div>
        ))}
      <MessageBody letter={letter} />
    </li>
  );
}
