import type { Statements } from "./database.ts";
import { storedRequestId } from "./entry.ts";
import { decodeCursor, END, type EntryRow, keyOf, Parameters, pageOf, pageSize, recordOf } from "./pages.ts";
import type { FunctionName, Invocation, InvocationPage, InvocationQuery } from "./records.ts";

/** A search looks at this many calls in one statement, so writes and other reads go on between them. */
const CALLS_PER_STEP = 2000;

const IN_RANGE = `FROM history_entries WHERE kind = 'call' AND namespace = $1 AND function = $2
  AND (time, id) < ($3, $4) AND (time, id) >= ($5, $6)`;
const NEWEST_FIRST = "ORDER BY time DESC, id DESC";

type Position = [time: number, id: number];

export async function readInvocations(
  database: Statements,
  fn: FunctionName,
  query: InvocationQuery,
): Promise<InvocationPage> {
  const limit = pageSize(query.limit);
  const { since = 0, until = END } = query;
  const [time = END, id = END] = decodeCursor("cursor", query.cursor, 2);
  const rows: EntryRow[] = [];
  let end: Position | undefined = time < until ? [time, id] : [until, 0];
  while (end && rows.length <= limit) {
    const start: Position | undefined = isSearch(query)
      ? await stepBack(database, fn, end, since)
      : undefined;
    const parameters = new Parameters(
      ...keyOf(fn),
      ...end,
      ...(start ?? [since, 0]),
      limit + 1 - rows.length,
    );
    const conditions = conditionsOf(query, (part) =>
      database.dialect.contains("detail", parameters.add(part)),
    );
    const sql = `SELECT id, time, detail ${[IN_RANGE, ...conditions].join(" AND ")} ${NEWEST_FIRST} LIMIT $7`;
    rows.push(...(await database.query<EntryRow>(sql, ...parameters.values)));
    end = start;
  }
  return pageOf(rows, limit, (row) => recordOf<Invocation>(fn, row));
}

function isSearch({ failed, requestId, version, trigger, triggerName }: InvocationQuery): boolean {
  return [failed, requestId, version, trigger, triggerName].some((value) => value !== undefined);
}

/** Where the step that ends at `end` starts, unless it is the last. */
async function stepBack(
  database: Statements,
  fn: FunctionName,
  end: Position,
  since: number,
): Promise<Position | undefined> {
  const sql = `SELECT id, time ${IN_RANGE} ${NEWEST_FIRST} LIMIT 1 OFFSET ${CALLS_PER_STEP - 1}`;
  const [row] = await database.query<EntryRow>(sql, ...keyOf(fn), ...end, since, 0);
  return row && [Number(row.time), Number(row.id)];
}

/**
 * These look at the JSON as text, since PostgreSQL refuses to parse one with an escaped NUL. A quote within a value
 * is escaped, so no value can pass for a field.
 */
function conditionsOf(
  { failed, requestId, version, trigger, triggerName }: InvocationQuery,
  has: (part: string) => string,
): string[] {
  const conditions: string[] = [];
  if (requestId !== undefined)
    conditions.push(has(`,"requestId":${JSON.stringify(storedRequestId(requestId))}`));
  if (trigger !== undefined) conditions.push(has(`{"trigger":${JSON.stringify(trigger)},`));
  if (triggerName !== undefined) conditions.push(has(`,"triggerName":${JSON.stringify(triggerName)},`));
  if (version !== undefined)
    conditions.push(`(${has(`,"version":${version},`)} OR ${has(`,"version":${version}}`)})`);
  if (failed !== undefined) {
    const hasError = `${has(',"error":"')} AND NOT ${has(',"error":""')}`;
    conditions.push(`${failed ? "" : "NOT"} (${has(',"status":5')} OR ${hasError})`);
  }
  return conditions;
}
