// The thread that holds the connection.
import type { Database } from "bun:sqlite";
import { migrations } from "#history/schema.ts";
import { messageOf } from "#support/problem.ts";
import { openDatabase } from "#support/sqlite.ts";
import type { WorkerRequest, WorkerResponse } from "./thread.ts";

declare const self: Worker;

const ROWS_PER_STATEMENT = 25;

let file: Database;

self.onmessage = ({ data }: MessageEvent<WorkerRequest>): void => {
  try {
    self.postMessage({ rows: execute(data) } satisfies WorkerResponse);
  } catch (error) {
    self.postMessage({ failure: messageOf(error) } satisfies WorkerResponse);
  }
};

function execute(request: WorkerRequest): unknown[] {
  switch (request.type) {
    case "query":
      return file.query(request.sql.replaceAll("$", "?")).all(...request.values);
    case "insert":
      return insert(request);
    case "open":
      file = open(request.path);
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

function open(path: string): Database {
  const opened = openDatabase(path, migrations("INTEGER PRIMARY KEY AUTOINCREMENT"));
  // Reads queue behind writes, so writes must be quick. Commits do not fsync, which can lose the last moments
  // before a power cut. A write that another process blocks fails soon and is retried.
  opened.run("PRAGMA synchronous = NORMAL");
  opened.run("PRAGMA busy_timeout = 250");
  opened.run("PRAGMA temp_store = MEMORY");
  return opened;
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
