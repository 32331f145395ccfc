import { isDnsLabel } from "#support/names.ts";
import { sha256Hex } from "#support/sha256.ts";

/** One label holds the name, a hyphen and the tenant's id, since a wildcard certificate covers only one. */
const LONGEST_NAME = 63 - 17;
const HASH_LENGTH = 8;

/** A function's name in its own host. One that does not fit, or would be read as Punycode, is shortened and hashed. */
export function labelOf(name: string): string {
  if (isDnsLabel(name, LONGEST_NAME) && !name.startsWith("xn--")) return name;
  const start = name.replace(/[.-]+/g, "-").slice(0, LONGEST_NAME - HASH_LENGTH - 1);
  return `${start.replace(/-$/, "")}-${sha256Hex(name).slice(0, HASH_LENGTH)}`;
}

/** `pattern` is a tenant's, with `*` for the function. There is none without an apps domain. */
export function appUrlOf(pattern: string | null | undefined, name: string): string | null {
  return pattern?.replace("*", labelOf(name)) ?? null;
}
