import type { Statement } from "bun:sqlite";
import { KeyedLock } from "#support/async.ts";
import { openDatabase } from "#support/sqlite.ts";
import type { Database, Transaction, Value } from "./database.ts";
import { migrations } from "./schema.ts";

const ROWS_PER_STATEMENT = 25;

export function openSqlite(path: string): Database {
  const file = openDatabase(path, migrations({ serialKey: "INTEGER PRIMARY KEY AUTOINCREMENT" }));
  // This runs on the serving thread. So a commit waits for no disk, at the price of the last moments
  // before a power cut, and a write that meets another process's is tried again later.
  file.run("PRAGMA synchronous = NORMAL");
  file.run("PRAGMA busy_timeout = 250");
  file.run("PRAGMA temp_store = MEMORY");

  const statements: Transaction = {
    async query<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
      return file.query<Row, Value[]>(sql.replaceAll("$", "?")).all(...values);
    },
    async insert<Row>(table: string, rows: Record<string, Value>[], clauses = ""): Promise<Row[]> {
      if (!rows[0]) return [];
      const columns = Object.keys(rows[0]);
      const tuple = `(${columns.map(() => "?")})`;
      const prepared = new Map<number, Statement<Row, Value[]>>();
      const prepare = (size: number): Statement<Row, Value[]> =>
        file.query(`INSERT INTO ${table} (${columns}) VALUES ${Array(size).fill(tuple)} ${clauses}`);
      return inStatements(rows).flatMap((some) => {
        const values: Value[] = [];
        for (const row of some) for (const column in row) values.push(row[column] ?? null);
        return prepared.getOrInsertComputed(some.length, prepare).all(...values);
      });
    },
  };

  // There is one connection, and nothing else may run inside a transaction that is open on it.
  const lock = new KeyedLock();
  return {
    batchSize: 750,
    query: (sql, ...values) => lock.run(path, () => statements.query(sql, ...values)),
    transaction: (work) =>
      lock.run(path, async () => {
        file.run("BEGIN IMMEDIATE");
        try {
          const result = await work(statements);
          file.run("COMMIT");
          return result;
        } finally {
          if (file.inTransaction) file.run("ROLLBACK");
        }
      }),
    close: () => lock.run(path, async () => file.close()),
  };
}

/** Many rows to a statement are faster than one. There are only two sizes, so both stay prepared. */
function inStatements<T>(rows: T[]): T[][] {
  const groups: T[][] = [];
  for (let start = 0; start < rows.length; ) {
    const size = rows.length - start < ROWS_PER_STATEMENT ? 1 : ROWS_PER_STATEMENT;
    groups.push(rows.slice(start, start + size));
    start += size;
  }
  return groups;
}
