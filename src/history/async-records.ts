import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Database, Integer, Value } from "./database.ts";
import { Parameters, pageSize } from "./pages.ts";
import type { Retention } from "./pruner.ts";
import { DAY_MS } from "./records.ts";

export const ASYNC_STATES = ["waiting", "running", "succeeded", "failed"] as const;

/** What never changes about an async call. */
export interface AcceptedCall {
  namespace: string;
  id: string;
  function: string;
  /** Random. Requests with one `Idempotency-Key` share an id, and only the one whose receipt is on record is run. */
  receipt: string;
  /** Of the request, if it had an `Idempotency-Key`. */
  fingerprint: string;
  acceptedAt: number;
}

export interface AsyncResult {
  text: string;
  isTruncated: boolean;
}

/** How an async call stands. The status, the result and the error are those of its latest attempt. */
export interface AsyncProgress {
  state: (typeof ASYNC_STATES)[number];
  attempts: number;
  status?: number;
  result?: AsyncResult;
  error?: string;
}

export type AsyncRecord = AcceptedCall & AsyncProgress & { endedAt?: number };

export interface AsyncQuery {
  limit: number;
  cursor?: string;
  state?: AsyncProgress["state"];
  /** Only the calls of these. */
  functions?: readonly string[];
}

interface Row
  extends Pick<AsyncRecord, "id" | "function" | "receipt" | "fingerprint" | "state" | "attempts"> {
  accepted_at: Integer;
  ended_at: Integer | null;
  status: number | null;
  error: string | null;
  result: string | null;
}

/** A tenant's oldest records go once more than this many calls have ended. */
const MOST_ENDED = 200_000;
const LISTED_RESULT_BYTES = 2048;
const IDS_PER_STATEMENT = 500;

const INSERT = `INSERT INTO history_async_calls
  (namespace, id, function, receipt, fingerprint, accepted_at, state, attempts, result_bytes)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0) ON CONFLICT (namespace, id)`;

/** The state and result of each async call. Unlike the rest of the history these are written at once, not buffered. */
export class AsyncRecords {
  constructor(
    private readonly database: Database,
    /** Turns the database's failures into problems. */
    private readonly guarded: <T>(work: () => Promise<T>) => Promise<T>,
    /** Told the size of each result, so that a flood of them is pruned early. */
    private readonly onResult: (bytes: number) => void,
  ) {}

  async get(namespace: string, id: string): Promise<AsyncRecord | undefined> {
    const sql = "SELECT * FROM history_async_calls WHERE namespace = $1 AND id = $2";
    const [row] = await this.guarded(() => this.database.query<Row>(sql, namespace, id));
    return row && recordIn(namespace, row);
  }

  /** Newest first. A long result is left out, so that a page stays small. */
  async list(namespace: string, query: AsyncQuery): Promise<{ items: AsyncRecord[]; next?: string }> {
    const { state, functions, cursor } = query;
    if (functions?.length === 0) return { items: [] };
    const limit = pageSize(query.limit);
    const { values, add } = new Parameters(namespace, limit + 1);
    const conditions = [
      "namespace = $1",
      state && `state = ${add(state)}`,
      functions && `function IN (${functions.map(add)})`,
      cursor && `(accepted_at, id) < (${positionIn(cursor).map(add)})`,
    ];
    const sql = `SELECT id, function, receipt, fingerprint, state, attempts, accepted_at, ended_at, status, error,
        CASE WHEN result_bytes <= ${LISTED_RESULT_BYTES} THEN result END AS result
      FROM history_async_calls WHERE ${conditions.filter(Boolean).join(" AND ")}
      ORDER BY accepted_at DESC, id DESC LIMIT $2`;
    const rows = await this.guarded(() => this.database.query<Row>(sql, ...values));
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      items: rows.slice(0, limit).map((row) => recordIn(namespace, row)),
      next: last && `${last.accepted_at}.${last.id}`,
    };
  }

  /** Does nothing if the id is on record. */
  async add(call: AcceptedCall): Promise<void> {
    await this.#write(`${INSERT} DO NOTHING`, ...valuesOf(call), "waiting", 0);
  }

  /** Resolves to false if the call has succeeded already, or another request holds its id. */
  async start(call: AcceptedCall, attempt: number): Promise<boolean> {
    const sql = `${INSERT} DO UPDATE SET state = excluded.state, attempts = excluded.attempts, ended_at = NULL
      WHERE history_async_calls.receipt = excluded.receipt AND history_async_calls.state <> 'succeeded' RETURNING id`;
    return (
      (await this.guarded(() => this.database.query(sql, ...valuesOf(call), "running", attempt))).length > 0
    );
  }

  /** For an attempt that was refused or cut off, and so does not count. */
  async postpone({ namespace, id }: AcceptedCall): Promise<void> {
    const sql = `UPDATE history_async_calls SET state = 'waiting', attempts = attempts - 1
      WHERE namespace = $1 AND id = $2 AND state = 'running'`;
    await this.guarded(() => this.database.query(sql, namespace, id));
  }

  /** A call that has succeeded stays so, even if a repeat of it fails. Text is stored as JSON, which escapes NUL. */
  async finishAttempt({ namespace, id }: AcceptedCall, progress: AsyncProgress): Promise<void> {
    const { state, attempts, status = null } = progress;
    const [error = null, result = null] = [progress.error, progress.result].map((it) => JSON.stringify(it));
    const bytes = Buffer.byteLength(result ?? "");
    await this.#write(
      `UPDATE history_async_calls
       SET state = $3, attempts = $4, ended_at = $5, status = $6, error = $7, result = $8, result_bytes = $9
       WHERE namespace = $1 AND id = $2 AND state <> 'succeeded'`,
      ...[namespace, id, state, attempts, state === "waiting" ? null : Date.now(), status, error, result],
      bytes,
    );
    this.onResult(bytes);
  }

  /** For dead letters that were sent back at this time. One that has failed again since then stays failed. */
  async reopen(namespace: string, ids: string[], time: number): Promise<void> {
    for (let start = 0; start < ids.length; start += IDS_PER_STATEMENT) {
      const some = ids.slice(start, start + IDS_PER_STATEMENT);
      await this.#write(
        `UPDATE history_async_calls SET state = 'waiting', attempts = 0, ended_at = NULL
         WHERE namespace = $1 AND state = 'failed' AND ended_at < $2 AND id IN (${some.map((_, at) => `$${at + 3}`)})`,
        ...[namespace, time, ...some],
      );
    }
  }

  async forget(namespace: string, name?: string): Promise<void> {
    const only = name === undefined ? [] : [name];
    await this.database.query(
      `DELETE FROM history_async_calls WHERE namespace = $1 ${only.length > 0 ? "AND function = $2" : ""}`,
      ...[namespace, ...only],
    );
  }

  /** Only calls that have ended are removed. Past the size cap the oldest lose their results, and keep their keys. */
  async prune({ retentionDays, maxBytesPerTenant }: Retention): Promise<void> {
    const tenants = await this.database.query<{ namespace: string }>(
      `SELECT namespace FROM history_async_calls WHERE ended_at IS NOT NULL GROUP BY namespace
       HAVING MIN(ended_at) < $1 OR COUNT(*) > $2 OR SUM(result_bytes) > $3`,
      ...[cutoffOf(retentionDays), MOST_ENDED, wholeBytes(maxBytesPerTenant)],
    );
    const newestFirst = `SELECT id, ended_at, result_bytes, COUNT(*) OVER newer AS place, SUM(result_bytes) OVER newer AS bytes
      FROM history_async_calls WHERE namespace = $1 AND ended_at IS NOT NULL WINDOW newer AS (ORDER BY ended_at DESC, id)`;
    const among = (condition: string): string =>
      `WHERE namespace = $1 AND ended_at IS NOT NULL AND id IN (SELECT id FROM (${newestFirst}) AS ended WHERE ${condition})`;
    for (const { namespace } of tenants) {
      await this.database.query(
        `DELETE FROM history_async_calls ${among("ended_at < $2 OR place > $3")}`,
        ...[namespace, cutoffOf(retentionDays), MOST_ENDED],
      );
      await this.database.query(
        `UPDATE history_async_calls SET result = NULL, result_bytes = 0 ${among("bytes > $2 AND result_bytes > 0")}`,
        ...[namespace, wholeBytes(maxBytesPerTenant)],
      );
    }
  }

  #write(sql: string, ...values: Value[]): Promise<unknown> {
    return this.guarded(() => this.database.write(sql, ...values));
  }
}

function recordIn(namespace: string, row: Row): AsyncRecord {
  const { id, function: name, receipt, fingerprint, state, attempts } = row;
  return {
    ...{ namespace, id, function: name, receipt, fingerprint, state, attempts },
    acceptedAt: Number(row.accepted_at),
    endedAt: row.ended_at === null ? undefined : Number(row.ended_at),
    status: row.status ?? undefined,
    error: row.error === null ? undefined : JSON.parse(row.error),
    result: row.result === null ? undefined : JSON.parse(row.result),
  };
}

function positionIn(cursor: string): Value[] {
  const [, time, id] = /^(\d{1,15})\.([\w-]+)$/.exec(cursor) ?? [];
  if (!id) throw new Problem("bad_request", aboutField("cursor", say("bad_cursor")));
  return [Number(time), id];
}

function valuesOf({
  namespace,
  id,
  function: name,
  receipt,
  fingerprint,
  acceptedAt,
}: AcceptedCall): Value[] {
  return [namespace, id, name, receipt, fingerprint, acceptedAt];
}

function cutoffOf(days: number): number {
  return Math.max(0, Math.floor(Date.now() - days * DAY_MS));
}

function wholeBytes(bytes: number): number {
  return Math.min(Math.floor(bytes), Number.MAX_SAFE_INTEGER);
}
