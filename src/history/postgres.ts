import type { SQL } from "bun";
import type { Database, Dialect, Transaction, Value } from "./database.ts";
import { type Connect, cannotOpen, connectorFor, parsePostgresUrl } from "./postgres-connection.ts";
import { migrations } from "./schema.ts";

const TIMEOUT_MS = 15_000;
/** Well within the timeout of those who wait for the same rows, since that would cut off all their queries. */
const ABANDONED_MS = 5000;
const POOL_SIZE = 4;
const MIGRATION_LOCK = 0x736c6573;

const dialect: Dialect = {
  contains: (column, text) => `strpos(${column}, ${text}) > 0`,
  isAmong: (column, array) => `${column} = ANY(translate(${array}, '[]', '{}')::bigint[])`,
};

export async function openPostgres(location: string): Promise<Database> {
  const url = parsePostgresUrl(location);
  let database: Postgres | undefined;
  try {
    database = new Postgres(await connectorFor(url));
    await database.migrate();
    return database;
  } catch (error) {
    await database?.close();
    throw cannotOpen(url, error);
  }
}

/** Nothing here outlasts a transaction, so that it works behind a pooler: no lock, setting or prepared statement. */
class Postgres implements Database {
  readonly dialect = dialect;
  readonly batchSize = 1000;
  #pool: SQL;

  constructor(private readonly connect: Connect) {
    this.#pool = this.connect(POOL_SIZE);
  }

  /** Replicas that start together migrate one at a time. There is no timeout, since a migration may be long. */
  async migrate(): Promise<void> {
    const steps = migrations("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY");
    await this.#pool.begin(async (sql) => {
      const [{ server_encoding: encoding }] = await sql`SHOW server_encoding`;
      if (encoding !== "UTF8") throw new Error(`its encoding is ${encoding}, and must be UTF8.`);
      // A replica that vanishes while it starts must not keep every other from starting.
      await sql.unsafe(`SET LOCAL idle_in_transaction_session_timeout = ${TIMEOUT_MS}`);
      await sql`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}::bigint)`;
      await sql`CREATE TABLE IF NOT EXISTS history_migrations (version INTEGER PRIMARY KEY)`;
      let [{ version }] = await sql`SELECT COALESCE(MAX(version), 0) AS version FROM history_migrations`;
      if (version > steps.length)
        throw new Error(
          `it has format ${version}, and this release reads up to ${steps.length}. Upgrade sless.`,
        );
      for (const step of steps.slice(version)) {
        await sql.unsafe(step).simple();
        await sql`INSERT INTO history_migrations VALUES (${++version})`;
      }
    });
  }

  query<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return this.#withTimeout((pool) => statementsOn(pool).query(sql, ...values));
  }

  write<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return this.query(sql, ...values);
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#withTimeout(async (pool) => {
      const { result } = await pool.begin(async (sql) => {
        // A replica that vanishes must not keep its locks.
        await sql.unsafe(`SET LOCAL idle_in_transaction_session_timeout = ${ABANDONED_MS}`);
        return { result: await work(statementsOn(sql)) };
      });
      return result;
    });
  }

  close(): Promise<void> {
    return this.#pool.close({ timeout: 1 });
  }

  /** A connection to a dead server never fails by itself, so a timeout replaces the pool. */
  async #withTimeout<T>(work: (pool: SQL) => Promise<T>): Promise<T> {
    const pool = this.#pool;
    const timedOut = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      timedOut.reject(new Error(`PostgreSQL gave no answer in ${TIMEOUT_MS / 1000} s.`));
      if (this.#pool !== pool) return;
      this.#pool = this.connect(POOL_SIZE);
      pool.close({ timeout: 1 }).catch(() => {});
    }, TIMEOUT_MS);
    try {
      return await Promise.race([work(pool), timedOut.promise]);
    } finally {
      clearTimeout(timer);
    }
  }
}

function statementsOn(connection: SQL): Transaction {
  const query = async <Row>(sql: string, ...values: Value[]): Promise<Row[]> => [
    ...(await connection.unsafe<Row[]>(sql, values)),
  ];
  return {
    dialect,
    query,
    async insert<Row>(table: string, rows: Record<string, Value>[], clauses = ""): Promise<Row[]> {
      if (!rows[0]) return [];
      const columns = Object.keys(rows[0]);
      // With the rows as one parameter, one statement serves batches of every size.
      const source = `json_populate_recordset(NULL::${table}, $1::text::json)`;
      return query(
        `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM ${source} ${clauses}`,
        JSON.stringify(rows),
      );
    },
  };
}
