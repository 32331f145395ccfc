import { mapMembers, type Shape, type Type } from "./schema.ts";
import { defaultOf } from "./semantic-equality.ts";
import { isList, isRecord, LongDecimal, type Value } from "./value.ts";

const fits: Record<Shape["kind"], (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  bool: (value) => typeof value === "boolean",
  number: (value) =>
    (typeof value === "number" && !Number.isNaN(value)) ||
    typeof value === "bigint" ||
    value instanceof LongDecimal,
  list: isList,
  set: isList,
  map: isRecord,
  object: isRecord,
};

/**
 * Converts what a resource returned, or an older release stored, to a known value of this type. Missing
 * attributes get their defaults, extra ones are dropped, and a value of the wrong kind is an error.
 */
export function conform(
  type: Type,
  value: Value | undefined,
  path: readonly (string | number)[] = [],
): Value {
  const present = value ?? defaultOf(type);
  if (present !== null && !fits[type.kind](present)) {
    throw new TypeError(`${path.join(".") || "the value"} is not of type ${type.kind}`);
  }
  return mapMembers(type, present, (member) => conform(member.type, member.value, [...path, member.key]));
}
