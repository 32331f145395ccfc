// What the console API and `/v1` both take and show of calls and log lines.

import { z } from "zod";
import type { InvocationPage, LogPage } from "#history/history.ts";
import { BACKGROUND, type InvocationQuery, type LogQuery, levels, streams } from "#history/records.ts";
import { parseDuration } from "#support/duration.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type * as results from "./console/results.ts";
import { versionQuery } from "./versions.ts";

const LONGEST_SEARCH = 1024;

const triggers = ["http", "timer", "queue", "async", "job", "console", BACKGROUND] as const;

const limit = z.coerce.number().int().min(1).max(1000).default(100);

export const pageQuery = z.object({ limit, cursor: z.string().optional() });

const isoTime = z.iso.datetime({ offset: true });

const moment = z
  .string()
  .transform((text, context) => {
    const ago = parseDuration(text);
    if (ago !== undefined) return Math.max(0, Date.now() - ago);
    // An offset's plus sign that was not escaped arrives as a space.
    const time = text.replace(/ (?=\d\d:\d\d$)/, "+");
    if (isoTime.safeParse(time).success) return Math.max(0, Date.parse(time));
    context.addIssue(say("bad_time"));
    return z.NEVER;
  })
  .optional();

const filters = {
  request_id: z.string().min(1, say("empty")).optional().describe("Only those of this request."),
  version: versionQuery.describe("Only those of this version."),
  since: moment.describe("Only from this time on: `2026-01-31T09:00:00Z`, or how long ago, as in `15m`."),
  until: moment.describe("Only before this time, which is written like `since`."),
};

export const invocationQuery = pageQuery.extend({
  ...filters,
  failed: z
    .stringbool()
    .optional()
    .describe("With `true`, only those with a 5xx status or an `error`. With `false`, only the others."),
  trigger: z.enum(triggers).optional().describe("Only those with this kind of trigger."),
  trigger_name: z.string().min(1, say("empty")).optional().describe("Only those of this trigger."),
});

export const logQuery = z.object({
  limit,
  before: z.string().optional(),
  after: z.string().optional(),
  ...filters,
  q: z.string().max(LONGEST_SEARCH).optional().describe("Only lines that hold this plain text, in any case."),
  level: z.enum(levels).optional().describe("Only lines of JSON with this level or a higher one."),
  stream: z.enum(streams).optional().describe("Only lines of this stream."),
});

export function invocationQueryOf({
  request_id,
  trigger_name,
  ...query
}: z.output<typeof invocationQuery>): InvocationQuery {
  return inOrder({ ...query, requestId: request_id, triggerName: trigger_name });
}

export function logQueryOf({ request_id, q, ...query }: z.output<typeof logQuery>): LogQuery {
  return inOrder({ ...query, requestId: request_id, text: q || undefined });
}

function inOrder<Query extends { since?: number; until?: number }>(query: Query): Query {
  const { since = 0, until = Infinity } = query;
  if (since > until) throw new Problem("bad_request", aboutField("since", say("since_after_until")));
  return query;
}

export function invocationPageOf({ items, next }: InvocationPage): z.infer<typeof results.invocationPage> {
  return {
    next: next ?? null,
    items: items.map((call) => ({
      time: new Date(call.time).toISOString(),
      trigger: call.trigger,
      trigger_name: call.triggerName ?? null,
      method: call.method,
      path: call.path,
      status: call.status,
      duration_ms: Math.round(call.durationMs * 10) / 10,
      waited_ms: Math.round((call.waitedMs ?? 0) * 10) / 10,
      wait_reason: call.waitReason ?? null,
      cold_start: call.coldStart ?? null,
      request_id: call.requestId,
      error: call.error ?? null,
      version: call.version ?? null,
      attempt: call.attempt ?? null,
      skipped: call.skipped ?? false,
    })),
  };
}

export function logPageOf({ items, older, newest }: LogPage): z.infer<typeof results.logPage> {
  return {
    items: items.map((line) => ({
      time: new Date(line.time).toISOString(),
      stream: line.stream,
      line: line.line,
      request_id: line.requestId ?? null,
      version: line.version ?? null,
      level: line.level ?? null,
    })),
    older: older ?? null,
    newest: newest ?? null,
  };
}
