// The thread that holds the connection.
import type { Database } from "bun:sqlite";
import { messageOf, systemCodeOf } from "#support/problem.ts";
import { openDatabase } from "#support/sqlite.ts";
import type { Statement, WorkerRequest, WorkerResponse } from "./thread.ts";

declare const self: Worker;

const ROWS_PER_STATEMENT = 25;

let file: Database;

self.onmessage = ({ data }: MessageEvent<WorkerRequest>): void => {
  try {
    self.postMessage({ rows: execute(data) } satisfies WorkerResponse);
  } catch (error) {
    self.postMessage({ failure: messageOf(error), code: systemCodeOf(error) } satisfies WorkerResponse);
  }
};

function execute(request: WorkerRequest): unknown[] {
  switch (request.type) {
    case "query":
      return query(request);
    case "commit":
      return commit(request.statements);
    case "insert":
      return insert(request);
    case "open":
      file = openDatabase(request.path, request.migrations);
      for (const pragma of request.pragmas) file.run(`PRAGMA ${pragma}`);
      return [];
    case "rollBack":
      // Some failures, such as a full disk, have already rolled back.
      if (file.inTransaction) file.run("ROLLBACK");
      return [];
    case "close":
      file.close();
      return [];
  }
}

function query({ sql, values }: Statement): unknown[] {
  return file.query(sql.replaceAll("$", "?")).all(...values);
}

function commit(statements: Statement[]): unknown[][] {
  const usual = file.query<{ synchronous: number }, []>("PRAGMA synchronous").get()?.synchronous;
  file.run("PRAGMA synchronous = FULL");
  try {
    return file.transaction(() => statements.map(query)).immediate();
  } finally {
    file.run(`PRAGMA synchronous = ${usual}`);
  }
}

/** Multi-row inserts are faster. Only two statement sizes are used, so both stay prepared. */
function insert({ table, columns, values, clauses }: WorkerRequest & { type: "insert" }): unknown[] {
  const tuple = `(${columns.map(() => "?")})`;
  const returned: unknown[] = [];
  for (let start = 0; start < values.length; ) {
    const rows = values.length - start < ROWS_PER_STATEMENT * columns.length ? 1 : ROWS_PER_STATEMENT;
    const end = start + rows * columns.length;
    const sql = `INSERT INTO ${table} (${columns}) VALUES ${Array(rows).fill(tuple)} ${clauses}`;
    returned.push(...file.query(sql).all(...values.slice(start, end)));
    start = end;
  }
  return returned;
}
