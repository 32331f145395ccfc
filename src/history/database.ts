export type Value = string | number | null;

/** PostgreSQL gives its 64-bit integers as text. */
export type Integer = number | string;

/** The few things that SQLite and PostgreSQL spell differently. Each takes a placeholder, and gives SQL. */
export interface Dialect {
  /** Whether a column holds exactly this text. No character is special. */
  contains(column: string, text: string): string;
  /** Whether a column is one of the whole numbers in a JSON array. */
  isAmong(column: string, array: string): string;
}

/** Statements are written in the SQL that SQLite and PostgreSQL share, with `$1` for parameters. */
export interface Statements {
  readonly dialect: Dialect;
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
