import { BUCKET_COLUMNS } from "./counters.ts";
import type { Transaction, Value } from "./database.ts";
import { DAY_MS, MINUTE_MS } from "./records.ts";
import type { UsageRollup } from "./write-buffer.ts";

interface Table {
  name: string;
  key: string[];
  summed: string[];
  greatest: string[];
  takes(rollup: UsageRollup): boolean;
}

/** Usage by day is billed, activity by minute is charted, rollouts are judged by that of each version, and counters are scraped. */
const tables: Table[] = [
  {
    name: "history_usage",
    key: ["namespace", "day", "function"],
    summed: ["calls", "errors", "mb_ms"],
    greatest: ["last_call_at"],
    takes: ({ calls, mbMs }) => calls + mbMs > 0,
  },
  {
    name: "history_activity",
    key: ["namespace", "minute", "function"],
    summed: ["calls", "errors", "total_ms"],
    greatest: ["longest_ms"],
    takes: ({ calls }) => calls > 0,
  },
  {
    name: "history_versions",
    key: ["namespace", "function", "version", "minute"],
    summed: ["started", "abandoned", "calls", "errors", "total_ms"],
    greatest: ["longest_ms"],
    takes: ({ version }) => version > 0,
  },
  {
    name: "history_counters",
    key: ["namespace", "function", "version"],
    summed: [
      "calls",
      "errors",
      "abandoned",
      "cold_starts",
      "skipped",
      "mb_ms",
      "total_ms",
      ...BUCKET_COLUMNS,
    ],
    greatest: ["last_call_at", "last_error_at", "last_scheduled_at", "last_scheduled_success_at"],
    takes: ({ calls, skipped, mbMs }) => calls + skipped + mbMs > 0,
  },
];

type Row = Record<string, Value>;

export async function addUsageRollups(transaction: Transaction, rollups: UsageRollup[]): Promise<void> {
  for (const table of tables) {
    const { name, key, summed, greatest, takes } = table;
    const sums = summed.map((column) => `${column} = ${name}.${column} + excluded.${column}`);
    const maxima = greatest.map((column) => {
      const [ours, theirs] = [`excluded.${column}`, `${name}.${column}`];
      return `${column} = CASE WHEN ${ours} > ${theirs} THEN ${ours} ELSE ${theirs} END`;
    });
    await transaction.insert(
      name,
      merged(table, rollups.filter(takes).map(columnsOf)),
      `ON CONFLICT (${key}) DO UPDATE SET ${sums}, ${maxima}`,
    );
  }
}

function columnsOf({ buckets, ...rollup }: UsageRollup): Row {
  return {
    ...rollup,
    ...Object.fromEntries(BUCKET_COLUMNS.map((column, index) => [column, buckets[index] ?? 0])),
    day: Math.floor((rollup.minute * MINUTE_MS) / DAY_MS),
    mb_ms: rollup.mbMs,
    total_ms: rollup.totalMs,
    longest_ms: rollup.longestMs,
    cold_starts: rollup.coldStarts,
    last_call_at: rollup.lastCallAt,
    last_error_at: rollup.lastErrorAt,
    last_scheduled_at: rollup.lastScheduledAt,
    last_scheduled_success_at: rollup.lastScheduledSuccessAt,
  };
}

/** PostgreSQL refuses a statement that would update one row twice, so rows with one key are added up first. */
function merged({ key, summed, greatest }: Table, rows: Row[]): Row[] {
  const groups = Map.groupBy(rows, (row) => key.map((column) => row[column]).join("\0"));
  return [...groups.values()].map((group) => {
    const valuesOf = (column: string): number[] => group.map((row) => Number(row[column]));
    return Object.fromEntries([
      ...key.map((column) => [column, group[0]?.[column]]),
      ...summed.map((column) => [column, valuesOf(column).reduce((sum, value) => sum + value)]),
      ...greatest.map((column) => [column, Math.max(...valuesOf(column))]),
    ]);
  });
}
