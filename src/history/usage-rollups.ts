import type { Transaction } from "./database.ts";
import { DAY_MS, MINUTE_MS } from "./records.ts";
import type { UsageRollup } from "./write-buffer.ts";

/** Adds to the usage by day, which is billed, and to the activity by minute, which is charted. */
export async function addUsageRollups(transaction: Transaction, rollups: UsageRollup[]): Promise<void> {
  await transaction.insert(
    "history_usage",
    usageRows(rollups),
    `ON CONFLICT (namespace, day, function) DO UPDATE SET
     ${updates("history_usage", ["calls", "errors", "mb_ms"], "last_call_at")}`,
  );
  await transaction.insert(
    "history_activity",
    rollups.map(({ mbMs, lastCallAt, totalMs, longestMs, ...rest }) => ({
      ...rest,
      total_ms: totalMs,
      longest_ms: longestMs,
    })),
    `ON CONFLICT (namespace, minute, function) DO UPDATE SET
     ${updates("history_activity", ["calls", "errors", "total_ms"], "longest_ms")}`,
  );
}

function updates(table: string, summed: string[], greatest: string): string {
  const sums = summed.map((column) => `${column} = ${table}.${column} + excluded.${column}`);
  const [ours, theirs] = [`excluded.${greatest}`, `${table}.${greatest}`];
  return `${sums.join(", ")}, ${greatest} = CASE WHEN ${ours} > ${theirs} THEN ${ours} ELSE ${theirs} END`;
}

type UsageRow = Record<"namespace" | "function", string> &
  Record<"day" | "calls" | "errors" | "mb_ms" | "last_call_at", number>;

/** PostgreSQL refuses a statement that would update one row twice, so a day's minutes are added up first. */
function usageRows(rollups: UsageRollup[]): UsageRow[] {
  const rows = new Map<string, UsageRow>();
  for (const { namespace, function: name, minute, ...used } of rollups) {
    const day = Math.floor((minute * MINUTE_MS) / DAY_MS);
    const row = rows.getOrInsert(`${namespace}\0${name}\0${day}`, {
      namespace,
      function: name,
      day,
      calls: 0,
      errors: 0,
      mb_ms: 0,
      last_call_at: 0,
    });
    row.calls += used.calls;
    row.errors += used.errors;
    row.mb_ms += used.mbMs;
    row.last_call_at = Math.max(row.last_call_at, used.lastCallAt);
  }
  return [...rows.values()];
}
