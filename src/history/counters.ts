// Totals that only grow, for a tenant's metrics. They are not pruned, and go when their function does.
import type { Integer, Statements } from "./database.ts";
import { storedName } from "./entry.ts";
import { type Counters, DURATION_BOUNDS_MS, MB_MS_PER_GB_SECOND } from "./records.ts";

/** Each counts the calls that took longer than the bound before it, and no longer than its own. */
export const BUCKET_COLUMNS = [...DURATION_BOUNDS_MS.map((bound) => `within_${bound}`), "slower"];

export async function readCounters(database: Statements, namespace: string): Promise<Counters[]> {
  const rows = await database.query<Record<string, Integer>>(
    "SELECT * FROM history_counters WHERE namespace = $1 ORDER BY function, version",
    storedName(namespace),
  );
  return rows.map((row) => ({
    function: String(row.function),
    version: Number(row.version),
    calls: Number(row.calls),
    errors: Number(row.errors) - Number(row.abandoned),
    abandoned: Number(row.abandoned),
    coldStarts: Number(row.cold_starts),
    skipped: Number(row.skipped),
    gbSeconds: Number(row.mb_ms) / MB_MS_PER_GB_SECOND,
    totalMs: Number(row.total_ms),
    buckets: BUCKET_COLUMNS.map((column) => Number(row[column])),
    lastCallAt: Number(row.last_call_at),
    lastErrorAt: Number(row.last_error_at),
    lastScheduledAt: Number(row.last_scheduled_at),
    lastScheduledSuccessAt: Number(row.last_scheduled_success_at),
  }));
}
