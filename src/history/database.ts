export type Value = string | number | null;

/** PostgreSQL gives its 64-bit integers as text. */
export type Integer = number | string;

/** Statements are written in the SQL that SQLite and PostgreSQL share, with `$1` for parameters. */
export interface Statements {
  query<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
}

export interface Transaction extends Statements {
  /** Inserts rows that all have the same columns, in order. `clauses` are `ON CONFLICT` and `RETURNING`. */
  insert<Row>(table: string, rows: Record<string, Value>[], clauses?: string): Promise<Row[]>;
}

export interface Database extends Statements {
  /** About how many entries one transaction should write or delete. */
  readonly batchSize: number;
  /** Like `query`, for a change that must survive a power cut. */
  write<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}
