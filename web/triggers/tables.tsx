// The tables of triggers, for one function and for all.
import type { ReactNode } from "react";
import type { TriggerView } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { formatNumber } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { QueueLink } from "#web/queues/links.tsx";
import { Address } from "#web/ui/address.tsx";
import { Badge } from "#web/ui/badge.tsx";
import { type Column, Table } from "#web/ui/table.tsx";
import { Controls } from "./controls.tsx";
import type { TriggerOf } from "./queries.ts";
import { LastRun, NextRuns } from "./schedule-runs.tsx";

type Type = TriggerView["type"];

const origins: Record<TriggerView["kind"], string> = {
  route: t("Its own route"),
  schedule: t("Its own schedule"),
  service: t("A service's default route"),
  trigger: t("Trigger"),
  httptrigger: t("Fission's HTTP trigger"),
  timetrigger: t("Fission's time trigger"),
  messagequeuetrigger: t("Fission's queue trigger"),
  kuberneteswatchtrigger: t("Fission's watch trigger"),
};

/** The first of each comes before the function. */
const columnsOf: { [T in Type]: Column<TriggerOf<T>>[] } = {
  route: [
    { title: t("Path"), cell: (route) => <Path route={route} /> },
    {
      title: t("Methods"),
      cell: ({ methods }) => (
        <span className="row wrap tight methods">
          {methods.map((method) => (
            <Badge key={method}>{method === "*" ? t("Every method") : method}</Badge>
          ))}
        </span>
      ),
    },
  ],
  schedule: [
    {
      title: t("Schedule"),
      cell: ({ cron, time_zone }) => (
        <div className="lines">
          <code>{cron.replace(/^(CRON_)?TZ=\S+\s+/, "")}</code>
          <small>{time_zone}</small>
        </div>
      ),
    },
    { title: t("Next runs"), cell: (schedule) => <NextRuns schedule={schedule} /> },
    { title: t("Last run"), cell: (schedule) => <LastRun schedule={schedule} /> },
  ],
  queue: [
    {
      title: t("Queue"),
      cell: ({ queue, broker }) => (
        <div className="lines">
          {broker === null ? <QueueLink name={queue} /> : <span className="name">{queue}</span>}
          {broker !== null && <small>{t("In another broker: {type}", { type: broker })}</small>}
        </div>
      ),
    },
    { title: t("Retries"), cell: ({ max_retries }) => formatNumber(max_retries) },
  ],
  watch: [{ title: t("Type"), cell: ({ resource }) => resource }],
};

interface Props<T extends Type> {
  type: T;
  label: string;
  rows: TriggerOf<T>[];
  empty: string;
  /** On a function's own page its name is not repeated. */
  isOfOneFunction?: boolean;
  /** Nor is a queue's on its own. */
  isOfOneQueue?: boolean;
}

export function TriggerTable<T extends Type>({
  type,
  isOfOneFunction,
  isOfOneQueue,
  ...table
}: Props<T>): ReactNode {
  const own: Column<TriggerOf<T>>[] = columnsOf[type];
  const source: Column<TriggerView> = {
    title: isOfOneFunction ? t("Defined as") : t("Function"),
    cell: (trigger) => <Source trigger={trigger} showsFunction={!isOfOneFunction} />,
  };
  const state: Column<TriggerView> = { title: t("State"), cell: (trigger) => <Controls trigger={trigger} /> };
  return (
    <Table<TriggerOf<T>>
      {...table}
      columns={[...own.slice(0, isOfOneQueue ? 0 : 1), source, ...own.slice(1), state]}
      keyOf={({ kind, name }: TriggerView) => `${kind} ${name}`}
    />
  );
}

function Path({ route: { path, url, host, enabled } }: { route: TriggerOf<"route"> }): ReactNode {
  return (
    <div className="lines path">
      {enabled ? <Address url={url}>{path}</Address> : <span className="mono muted">{path}</span>}
      {host && <small>{t("Only on {host}", { host })}</small>}
    </div>
  );
}

function Source({ trigger, showsFunction }: { trigger: TriggerView; showsFunction: boolean }): ReactNode {
  const { kind, name, targets } = trigger;
  const isShared = targets.length > 1;
  const origin = ["route", "schedule", "service"].includes(kind)
    ? origins[kind]
    : `${origins[kind]}: ${name}`;
  if (!showsFunction && !isShared) return <div className="lines">{origin}</div>;
  return (
    <div className="lines">
      {targets.map((target) => (
        <span key={target.function}>
          <FunctionLink name={target.function} /> {isShared && <Badge>{target.percent}%</Badge>}
        </span>
      ))}
      <small>{origin}</small>
    </div>
  );
}
