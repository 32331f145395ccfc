import type { ReactNode } from "react";
import { historyHref, logsHref } from "#web/functions/history/addresses.ts";
import { t } from "#web/i18n/index.ts";

const ASYNC_PREFIX = "async:";

/** The function whose async calls this queue holds, if it holds any's. */
export function functionOfQueue(queue: string): string | undefined {
  return queue.startsWith(ASYNC_PREFIX) ? queue.slice(ASYNC_PREFIX.length) : undefined;
}

export function titleOfQueue(queue: string): string {
  const name = functionOfQueue(queue);
  return name ? t("Async calls of {name}", { name }) : queue;
}

export function QueueLink({ name }: { name: string }): ReactNode {
  return (
    <a className="name" href={`#/queues/${name}`}>
      {titleOfQueue(name)}
    </a>
  );
}

/** The history has a call only once it has ended. */
export function CallLinks({
  name,
  id,
  hasEnded = true,
}: {
  name: string;
  id: string;
  hasEnded?: boolean;
}): ReactNode {
  return (
    <span className="links">
      {hasEnded && <a href={historyHref(name, { call: id })}>{t("History")}</a>}
      <a href={logsHref(name, { request_id: id })}>{t("Logs")}</a>
    </span>
  );
}
