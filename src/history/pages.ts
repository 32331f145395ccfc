// What the readers share: keys, rows, cursors and the parameters of a statement.
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Integer, Value } from "./database.ts";
import { storedName } from "./entry.ts";
import type { FunctionName } from "./records.ts";

const LARGEST_PAGE = 1000;
export const END = Number.MAX_SAFE_INTEGER;

export interface EntryRow {
  id: Integer;
  time: Integer;
  detail: string;
}

/** Takes one row more than the page holds, if there is another page. */
export function pageOf<Row extends EntryRow, T>(
  rows: Row[],
  limit: number,
  itemOf: (row: Row) => T,
): { items: T[]; next?: string } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(itemOf), next: last && encodeCursor(last.time, last.id) };
}

export function keyOf({ namespace, name }: FunctionName): [string, string] {
  return [storedName(namespace), storedName(name)];
}

export function recordOf<T>({ namespace, name }: FunctionName, row: EntryRow): T {
  return { namespace, function: name, time: Number(row.time), ...JSON.parse(row.detail) };
}

export function pageSize(limit: number): number {
  if (!Number.isInteger(limit) || limit < 1)
    throw new Problem("bad_request", aboutField("limit", say("bad_page_size")));
  return Math.min(limit, LARGEST_PAGE);
}

export function encodeCursor(...position: Integer[]): string {
  return Buffer.from(position.join(".")).toString("base64url");
}

export function decodeCursor(field: string, cursor: string | undefined, length: number): number[] {
  if (!cursor) return [];
  const position = Buffer.from(cursor, "base64url").toString().split(".").map(Number);
  if (
    position.length === length &&
    position.every(Number.isSafeInteger) &&
    encodeCursor(...position) === cursor
  )
    return position;
  throw new Problem("bad_request", aboutField(field, say("bad_cursor")));
}

export class Parameters {
  readonly values: Value[];

  /** These are `$1` and onwards. */
  constructor(...first: Value[]) {
    this.values = first;
  }

  /** Returns the value's placeholder. */
  readonly add = (value: Value): string => `$${this.values.push(value)}`;
}
