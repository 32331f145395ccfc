import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Integer, Statements } from "./database.ts";
import { storedName } from "./entry.ts";
import { decodeCursor, END, type EntryRow, keyOf, pageOf, pageSize } from "./pages.ts";
import {
  type AuditEvent,
  type AuditPage,
  type AuditQuery,
  DAY_MS,
  type FunctionName,
  MB_MS_PER_GB_SECOND,
  MINUTE_MS,
  type Span,
  type Step,
  type Usage,
  type UsageQuery,
  type VersionCounts,
} from "./records.ts";

export async function readUsage(database: Statements, { month, namespace }: UsageQuery): Promise<Usage[]> {
  const tenant = namespace === undefined ? [] : [storedName(namespace)];
  const rows = await database.query<Record<"namespace" | "function" | "calls" | "errors" | "mb_ms", string>>(
    `SELECT namespace, function, SUM(calls) AS calls, SUM(errors) AS errors, SUM(mb_ms) AS mb_ms
     FROM history_usage WHERE day >= $1 AND day < $2 ${tenant.length > 0 ? "AND namespace = $3" : ""}
     GROUP BY namespace, function ORDER BY namespace, function`,
    ...daysOf(month),
    ...tenant,
  );
  return rows.map((row) => ({
    namespace: row.namespace,
    function: row.function,
    calls: Number(row.calls),
    errors: Number(row.errors),
    gbSeconds: Number(row.mb_ms) / MB_MS_PER_GB_SECOND,
  }));
}

/** Steps without a call are left out. */
export async function readActivity(
  database: Statements,
  { namespace, name, version }: { namespace: string; name?: string; version?: number },
  { from, stepMs, steps }: Span,
): Promise<Step[]> {
  const only = name === undefined ? [] : [storedName(name), ...(version ? [version] : [])];
  const conditions = ["AND function = $5", "AND version = $6 AND calls > 0"].slice(0, only.length);
  const rows = await database.query<
    Record<"function" | "step" | "calls" | "errors" | "total" | "longest", string>
  >(
    `SELECT function, (minute - CAST($2 AS INTEGER)) / CAST($3 AS INTEGER) AS step, SUM(calls) AS calls,
       SUM(errors) AS errors, SUM(total_ms) AS total, MAX(longest_ms) AS longest
     FROM ${only.length > 1 ? "history_versions" : "history_activity"}
     WHERE namespace = $1 AND minute >= $2 AND minute < $4 ${conditions.join(" ")}
     GROUP BY 1, 2 ORDER BY 1, 2`,
    storedName(namespace),
    from / MINUTE_MS,
    stepMs / MINUTE_MS,
    (from + steps * stepMs) / MINUTE_MS,
    ...only,
  );
  return rows.map((row) => ({
    function: row.function,
    index: Number(row.step),
    calls: Number(row.calls),
    errors: Number(row.errors),
    totalMs: Number(row.total),
    longestMs: Number(row.longest),
  }));
}

export async function readVersionCounts(
  database: Statements,
  fn: FunctionName,
): Promise<Map<number, VersionCounts>> {
  const rows = await database.query<Record<"version" | keyof VersionCounts, Integer>>(
    `SELECT version, SUM(started) AS started, SUM(calls) AS calls, SUM(errors - abandoned) AS errors,
       SUM(abandoned) AS abandoned
     FROM history_versions WHERE namespace = $1 AND function = $2 GROUP BY version`,
    ...keyOf(fn),
  );
  return new Map(
    rows.map(({ version, started, calls, errors, abandoned }) => [
      Number(version),
      {
        started: Number(started),
        calls: Number(calls),
        errors: Number(errors),
        abandoned: Number(abandoned),
      },
    ]),
  );
}

export async function readAudit(
  database: Statements,
  namespace: string,
  page: AuditQuery,
): Promise<AuditPage> {
  const limit = pageSize(page.limit);
  const [time = END, id = END] = decodeCursor("cursor", page.cursor, 2);
  const target = page.target === undefined ? [] : [storedName(page.target)];
  const rows = await database.query<EntryRow & { target: string }>(
    `SELECT id, time, target, detail FROM history_audit
     WHERE namespace = $1 AND (time, id) < ($2, $3) ${target.length > 0 ? "AND target = $5" : ""}
     ORDER BY time DESC, id DESC LIMIT $4`,
    storedName(namespace),
    time,
    id,
    limit + 1,
    ...target,
  );
  return pageOf(
    rows,
    limit,
    (row): AuditEvent => ({
      namespace,
      target: row.target,
      time: Number(row.time),
      ...JSON.parse(row.detail),
    }),
  );
}

export async function readLastCall(database: Statements, namespace: string): Promise<number | undefined> {
  const [row] = await database.query<{ last_call_at: Integer }>(
    "SELECT last_call_at FROM history_usage WHERE namespace = $1 ORDER BY day DESC, last_call_at DESC LIMIT 1",
    storedName(namespace),
  );
  return row && Number(row.last_call_at);
}

/** The month's first day, and the next month's. */
function daysOf(month: string): number[] {
  if (!/^\d{4}-(0[1-9]|1[0-2])$/.test(month))
    throw new Problem("bad_request", aboutField("month", say("bad_month_format")));
  const start = new Date(`${month}-01T00:00:00Z`);
  return [start.getTime() / DAY_MS, start.setUTCMonth(start.getUTCMonth() + 1) / DAY_MS];
}
