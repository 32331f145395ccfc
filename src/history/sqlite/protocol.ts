import type { Value } from "#history/database.ts";

/** A request to the database thread. Each one returns rows. */
export type WorkerRequest =
  | { type: "open"; path: string }
  | { type: "query"; sql: string; values: Value[] }
  /** The values of all rows are in one list, which crosses between threads much faster than objects do. */
  | { type: "insert"; table: string; columns: string[]; values: Value[]; clauses: string }
  | { type: "rollBack" }
  | { type: "close" };

/** The thread sends one response for each request, in order. */
export type WorkerResponse = { rows: unknown[] } | { failure: string };
