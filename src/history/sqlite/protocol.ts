import type { Value } from "#history/database.ts";

/** What the database's thread can be asked. Each answers with rows. */
export type Order =
  | { type: "open"; path: string }
  | { type: "query"; sql: string; values: Value[] }
  /** The values of all rows are in one list, which crosses between threads much faster than objects do. */
  | { type: "insert"; table: string; columns: string[]; values: Value[]; clauses: string }
  | { type: "rollBack" }
  | { type: "close" };

/** There is one for each order, in the same sequence. */
export type Outcome = { rows: unknown[] } | { failure: string };
