import type { Database, Dialect, Transaction, Value } from "#history/database.ts";
import { migrations } from "#history/schema.ts";
import { KeyedLock } from "#support/async.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { GroupCommit } from "#support/sqlite-thread/group-commit.ts";
import { SqliteThread } from "#support/sqlite-thread/thread.ts";

const CLOSED = "The database is closed.";

/**
 * Reads queue behind writes, so writes must be quick. Transactions do not fsync, which can lose the last moments
 * before a power cut. A write that another process blocks fails soon and is retried.
 */
const PRAGMAS = ["synchronous = NORMAL", "busy_timeout = 250", "temp_store = MEMORY"];

const dialect: Dialect = {
  // Bytes are compared twice as fast as characters, and in UTF-8 the answer is the same.
  contains: (column, text) => `instr(CAST(${column} AS BLOB), CAST(${text} AS BLOB)) > 0`,
  isAmong: (column, array) => `${column} IN (SELECT value FROM json_each(${array}))`,
};

export async function openSqlite(path: string): Promise<Database> {
  const thread = new SqliteThread();
  try {
    await thread.call({
      type: "open",
      path,
      migrations: migrations("INTEGER PRIMARY KEY AUTOINCREMENT"),
      pragmas: PRAGMAS,
    });
  } catch (error) {
    thread.end(CLOSED);
    throw new Problem("unavailable", messageOf(error));
  }

  const statements: Transaction = {
    dialect,
    query: (sql, ...values) => thread.call({ type: "query", sql, values }),
    async insert<Row>(table: string, rows: Record<string, Value>[], clauses = ""): Promise<Row[]> {
      if (!rows[0]) return [];
      const values: Value[] = [];
      for (const row of rows) for (const column in row) values.push(row[column] ?? null);
      return thread.call({ type: "insert", table, columns: Object.keys(rows[0]), values, clauses });
    },
  };

  // There is one connection, and nothing else may run inside a transaction that is open on it.
  const lock = new KeyedLock();
  const commits = new GroupCommit((group) =>
    lock.run(path, () => thread.call({ type: "commit", statements: group })),
  );
  return {
    dialect,
    // Each statement takes a turn of the event loop, and under load turns are long.
    batchSize: 1500,
    query: (sql, ...values) => lock.run(path, () => statements.query(sql, ...values)),
    write: (sql, ...values) => commits.write(sql, ...values),
    transaction: (work) =>
      lock.run(path, async () => {
        await statements.query("BEGIN IMMEDIATE");
        try {
          const result = await work(statements);
          await statements.query("COMMIT");
          return result;
        } catch (error) {
          await thread.call({ type: "rollBack" });
          throw error;
        }
      }),
    close: () =>
      lock.run(path, async () => {
        await thread.call({ type: "close" }).finally(() => thread.end(CLOSED));
      }),
  };
}
