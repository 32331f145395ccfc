import type { ReactNode } from "react";
import { useAccount } from "#web/api/queries.ts";
import type { QueueView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { hrefOf, useFilters } from "#web/shell/router.ts";
import { AddQueueTrigger } from "#web/triggers/add-trigger.tsx";
import { type TriggerOf, useTriggers } from "#web/triggers/queries.ts";
import { TriggerTable } from "#web/triggers/tables.tsx";
import { Badge } from "#web/ui/badge.tsx";
import { Search } from "#web/ui/form.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Page } from "#web/ui/page.tsx";
import { Section } from "#web/ui/section.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { AsyncCallPage } from "./async-call-page.tsx";
import { AsyncCalls } from "./async-calls.tsx";
import { NO_BROKER, whyNoQueueTriggers } from "./availability.ts";
import { functionOfQueue, QueueLink } from "./links.tsx";
import { readersOf, useQueues } from "./queries.ts";
import { SendMessage } from "./send-message.tsx";

export function QueuesPage(): ReactNode {
  const [{ view, call }] = useFilters();
  const account = useAccount().data;
  if (call) return <AsyncCallPage key={call} id={call} />;
  const isAsync = view === "async";
  return (
    <Page
      title={t("Queues")}
      summary={t("Messages and async calls, which are kept until a function has dealt with them.")}
      actions={account?.has_queues && <SendMessage />}
    >
      {account?.has_queues ? (
        <>
          <nav className="tabs" aria-label={t("Queues")}>
            <a href="#/queues" aria-current={isAsync ? undefined : "page"}>
              {t("Queues")}
            </a>
            <a href={hrefOf("/queues", { view: "async" })} aria-current={isAsync ? "page" : undefined}>
              {t("Async calls")}
            </a>
          </nav>
          {isAsync ? <AsyncCalls /> : <Queues />}
        </>
      ) : (
        <p className="card empty">{NO_BROKER}</p>
      )}
      {!isAsync && <QueueTriggers />}
    </Page>
  );
}

function Queues(): ReactNode {
  const [{ q = "" }, setFilters] = useFilters();
  const triggers = useTriggers("queue").data;
  const columns: Column<QueueView>[] = [
    {
      title: t("Queue"),
      cell: ({ name }) => (
        <div className="lines">
          <QueueLink name={name} />
        </div>
      ),
    },
    { title: t("Read by"), cell: ({ name }) => triggers && <Readers queue={name} triggers={triggers} /> },
    { title: t("In the queue"), isNumber: true, cell: ({ waiting }) => formatNumber(waiting) },
    { title: t("Waiting for a retry"), isNumber: true, cell: ({ retrying }) => formatNumber(retrying) },
    {
      title: t("Dead letters"),
      isNumber: true,
      cell: ({ dead }) => (dead > 0 ? <Badge tone="danger">{formatNumber(dead)}</Badge> : "0"),
    },
  ];
  return (
    <Loaded query={useQueues()}>
      {(all) => (
        <>
          {(all.length > 0 || q) && (
            <div className="row">
              <Search label={t("Search queues")} value={q} onChange={(q) => setFilters({ q })} />
            </div>
          )}
          <Table
            label={t("All queues")}
            columns={columns}
            rows={all.filter(({ name }) => holds(name, q))}
            keyOf={({ name }) => name}
            empty={
              all.length > 0
                ? t("Nothing matches.")
                : t("There are no queues. A queue is made by its first message or trigger.")
            }
          />
        </>
      )}
    </Loaded>
  );
}

function holds(name: string, search: string): boolean {
  return name.toLowerCase().includes(search.trim().toLowerCase());
}

function Readers({ queue, triggers }: { queue: string; triggers: TriggerOf<"queue">[] }): ReactNode {
  const owner = functionOfQueue(queue);
  const reading = readersOf(queue, triggers).filter(({ enabled, message }) => enabled && !message);
  const names = owner
    ? [owner]
    : [...new Set(reading.flatMap(({ targets }) => targets.map((it) => it.function)))];
  if (names.length === 0) return <span className="caution">{t("No function at present")}</span>;
  return (
    <div className="lines">
      {names.map((name) => (
        <FunctionLink key={name} name={name} />
      ))}
    </div>
  );
}

/** Fission's triggers can read other brokers, so there may be some although the installation has none. */
function QueueTriggers(): ReactNode {
  const [{ q = "" }] = useFilters();
  const account = useAccount().data;
  const triggers = useTriggers("queue");
  if (!account?.has_queues && !triggers.data?.length) return null;
  const none = whyNoQueueTriggers(account) ?? t("No function reads a queue.");
  return (
    <Section
      title={t("Queue triggers")}
      description={t("Each passes a queue's messages to a function. Triggers on one queue share them.")}
      action={<AddQueueTrigger page="/queues" />}
    >
      <Loaded query={triggers}>
        {(all) => (
          <TriggerTable
            type="queue"
            label={t("Queue triggers")}
            rows={all.filter(({ queue }) => holds(queue, q))}
            empty={all.length > 0 ? t("Nothing matches.") : none}
          />
        )}
      </Loaded>
    </Section>
  );
}
