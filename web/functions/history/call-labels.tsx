// The small things that are said about a call, in the list and on its own.
import type { ReactNode } from "react";
import type { InvocationPage } from "#web/api/types.ts";
import { formatLatency } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Badge, HttpStatus } from "#web/ui/badge.tsx";

export type Call = InvocationPage["items"][number];

export const triggers: Record<string, string> = {
  http: "HTTP",
  timer: t("Schedule"),
  queue: t("Queue"),
  async: t("Async call"),
  job: t("Job"),
  console: t("Console"),
  background: t("Between calls"),
};

/** The attempts of one message share their request's ID, and work between calls has none. */
export function keyOfCall({ time, request_id, attempt, duration_ms }: Call): string {
  return [time, request_id, attempt, duration_ms].join(" ");
}

/** Enough of a UUID to tell it from its neighbours. A job run's ID is short as it is. */
export function shortId(id: string): string {
  return id.replace(/(?<=^[\da-f]{8})-.{27}$/, "");
}

export function CallStatus({ call: { status, skipped } }: { call: Call }): ReactNode {
  return skipped ? <Badge tone="warning">{t("Skipped")}</Badge> : <HttpStatus status={status} />;
}

export function CallDuration({ call }: { call: Call }): ReactNode {
  const { duration_ms, cold_start, waited_ms, wait_reason } = call;
  return (
    <span className="call-duration">
      {formatLatency(duration_ms)}
      {wait_reason && <Badge tone="warning">{t("Waited {time}", { time: formatLatency(waited_ms) })}</Badge>}
      {cold_start && <Badge>{t("Cold start")}</Badge>}
    </span>
  );
}
