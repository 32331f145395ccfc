import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { named } from "#web/api/client.ts";
import { useAccount } from "#web/api/queries.ts";
import type { QueueView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { hrefOf, navigate, useFilters } from "#web/shell/router.ts";
import { AddQueueTrigger } from "#web/triggers/add-trigger.tsx";
import { useTriggers } from "#web/triggers/queries.ts";
import { TriggerTable } from "#web/triggers/tables.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Page } from "#web/ui/page.tsx";
import { Section } from "#web/ui/section.tsx";
import { Stat } from "#web/ui/stat.tsx";
import { NO_BROKER, whyNoQueueTriggers } from "./availability.ts";
import { Confirmed } from "./confirmed.tsx";
import { DeadLetters } from "./dead-letters.tsx";
import { CallLinks, functionOfQueue, titleOfQueue } from "./links.tsx";
import { queueApi, readersOf, useQueues } from "./queries.ts";
import { SendMessage } from "./send-message.tsx";

export function QueuePage({ name }: { name: string }): ReactNode {
  if (useAccount().data?.has_queues !== false) return <Queue name={name} />;
  return (
    <Page title={titleOfQueue(name)}>
      <p className="card empty">{NO_BROKER}</p>
    </Page>
  );
}

function Queue({ name }: { name: string }): ReactNode {
  const queues = useQueues();
  const queue = queues.data?.find((queue) => queue.name === name);
  const owner = functionOfQueue(name);
  const triggers = readersOf(name, useTriggers("queue").data);
  const readers = owner
    ? [owner]
    : [...new Set(triggers.flatMap(({ targets }) => targets.map((it) => it.function)))];
  return (
    <Page
      title={titleOfQueue(name)}
      summary={
        <>
          <a href="#/queues">{t("All queues")}</a>
          {owner && (
            <a href={hrefOf("/queues", { view: "async", function: owner })}>{t("Each call and its state")}</a>
          )}
        </>
      }
      actions={
        !owner && (
          <>
            <SendMessage queue={name} />
            {queue && <DeleteQueue queue={queue} />}
          </>
        )
      }
    >
      <Sent readers={readers} />
      <Loaded query={queues}>
        {() =>
          queue ? (
            <Depth queue={queue} />
          ) : (
            <Notice tone="info" title={t("This queue does not exist. Its first message makes it.")} />
          )
        }
      </Loaded>
      {!owner && <Consumers queue={name} />}
      {queue && <DeadLetters queue={queue} readers={readers} />}
    </Page>
  );
}

function Sent({ readers }: { readers: string[] }): ReactNode {
  const [{ sent: id }] = useFilters();
  if (!id) return null;
  return (
    <Notice tone="info" title={t("The message {id} was sent", { id })}>
      {readers.map((name) => (
        <div key={name} className="row wrap">
          <FunctionLink name={name} />
          <CallLinks name={name} id={id} />
        </div>
      ))}
    </Notice>
  );
}

function Depth({ queue: { waiting, retrying, dead } }: { queue: QueueView }): ReactNode {
  return (
    <div className="stats">
      <Stat label={t("In the queue")} value={formatNumber(waiting)}>
        <small>{t("Not counting those being processed")}</small>
      </Stat>
      <Stat label={t("Waiting for a retry")} value={formatNumber(retrying)} />
      <Stat label={t("Dead letters")} value={formatNumber(dead)} />
    </div>
  );
}

function Consumers({ queue }: { queue: string }): ReactNode {
  const empty =
    whyNoQueueTriggers(useAccount().data) ?? t("No function reads this queue, so its messages wait.");
  return (
    <Section
      title={t("Triggers")}
      description={t("They share the messages. While none is on, messages wait.")}
      action={<AddQueueTrigger page={`/queues/${queue}`} fixed={{ queue }} />}
    >
      <Loaded query={useTriggers("queue")}>
        {(all) => (
          <TriggerTable
            isOfOneQueue
            type="queue"
            label={t("Triggers")}
            rows={readersOf(queue, all)}
            empty={empty}
          />
        )}
      </Loaded>
    </Section>
  );
}

function DeleteQueue({ queue: { name, waiting, retrying, dead } }: { queue: QueueView }): ReactNode {
  return (
    <Confirmed
      label={t("Delete the queue")}
      icon={Trash2}
      action={t("Delete")}
      tone="danger"
      perform={() => queueApi.$delete(named(name)).then(() => t("Deleted {name}", { name }))}
      onDone={() => navigate("/queues")}
    >
      {t("{name} is deleted for good, with all its messages and dead letters: {count}.", {
        name,
        count: formatNumber(waiting + retrying + dead),
      })}
    </Confirmed>
  );
}
