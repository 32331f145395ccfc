// Reads a function's lines from their rows.
import type { Integer, Statements } from "#history/database.ts";
import { type EntryRow, keyOf, recordOf } from "#history/pages.ts";
import type { FunctionName, LogLine, StoredLine } from "#history/records.ts";
import { levelOf } from "./level.ts";
import { withoutTerminalCodes } from "./text.ts";

const OF_FUNCTION = "FROM history_entries WHERE kind = 'log' AND namespace = $1 AND function = $2";

/** The ids above `after` and up to `last`, and the end from which they are read. */
export interface IdRange {
  after: number;
  last: number;
  isBackwards: boolean;
}

export interface NumberedLine {
  id: number;
  line: StoredLine;
}

export async function linesIn(
  database: Statements,
  fn: FunctionName,
  { after, last, isBackwards }: IdRange,
  limit: number,
): Promise<NumberedLine[]> {
  const rows = await database.query<EntryRow>(
    `SELECT id, time, detail ${OF_FUNCTION} AND id > $3 AND id <= $4 ORDER BY id ${isBackwards ? "DESC" : ""} LIMIT $5`,
    ...keyOf(fn),
    after,
    last,
    limit,
  );
  return rows.map((row) => lineOf(fn, row));
}

/** In the order of the ids. Lines that were pruned are left out. */
export async function linesWith(
  database: Statements,
  fn: FunctionName,
  ids: number[],
): Promise<NumberedLine[]> {
  if (ids.length === 0) return [];
  // Told the function too, a PostgreSQL with no statistics yet would walk all its lines, and not the primary key.
  const rows = await database.query<EntryRow & { namespace: string; function: string }>(
    `SELECT id, namespace, function, time, detail FROM history_entries WHERE ${database.dialect.isAmong("id", "$1")}`,
    JSON.stringify(ids),
  );
  const [namespace, name] = keyOf(fn);
  const own = rows.filter((row) => row.namespace === namespace && row.function === name);
  const byId = new Map(own.map((row) => [Number(row.id), lineOf(fn, row)]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

/** 0 for an empty log. */
export async function lastLineId(database: Statements, fn: FunctionName): Promise<number> {
  const [row] = await database.query<{ id: Integer }>(
    `SELECT id ${OF_FUNCTION} ORDER BY id DESC LIMIT 1`,
    ...keyOf(fn),
  );
  return Number(row?.id ?? 0);
}

/** Codes are removed and the level is found here, so that lines of earlier releases read like any other. */
function lineOf(fn: FunctionName, row: EntryRow): NumberedLine {
  const line: StoredLine = recordOf<LogLine>(fn, row);
  line.line = withoutTerminalCodes(line.line);
  line.level = levelOf(line.line);
  return { id: Number(row.id), line };
}
