// Writes Terraform's language, as `terraform fmt` would.

import { isRecord } from "./json.ts";
import { hclString } from "./quoting.ts";

/** Is written as it is. Any other value is written as a literal. */
export class Expression {
  constructor(readonly text: string) {}
}

/** Those that are null or undefined are left out. */
export type Attributes = Record<string, unknown>;

export function hclValue(value: unknown): string {
  if (value instanceof Expression) return value.text;
  if (Array.isArray(value)) return `[${value.map(hclValue).join(", ")}]`;
  if (!isRecord(value)) return typeof value === "string" ? hclString(value) : String(value);
  // Keys are quoted, since a bare `for`, `null` or `true` would mean something else.
  const pairs = Object.entries(value).map(([key, member]) => `${hclString(key)} = ${hclValue(member)}`);
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}

/** `rest` is comments and nested blocks, each ending in a line break. */
export function hclBlock(head: string, attributes: Attributes, ...rest: string[]): string {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined && value !== null);
  const width = Math.max(...given.map(([name]) => name.length));
  const lines = given.map(([name, value]) => `${name.padEnd(width)} = ${hclValue(value)}\n`).join("");
  return `${head} {\n${[lines, ...rest].join("\n").replace(/(^|\n)(?=[^\n])/g, "$1  ")}}\n`;
}
