import fc from "fast-check";
import { mapRecord } from "#support/records.ts";
import * as tf from "./index.ts";
import { isAttribute, type Schema, type Type } from "./schema.ts";
import { LongDecimal, UNKNOWN, type Value, type Values } from "./value.ts";

// Generated schemas, and values that fit them, for the property tests.

const names = fc.constantFrom("a", "b", "c", "constructor");
const keys = fc.oneof(fc.constantFrom("__proto__", "toString", "", ".", "1"), fc.string({ maxLength: 2 }));
const sameLetters = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

const modes = fc
  .tuple(
    fc.constantFrom({}, { required: true }, { computed: true }, { optional: true, computed: true }),
    fc.record({ stable: fc.boolean(), replaces: fc.constantFrom(false, false, false, true) }),
  )
  .map(([presence, planning]) => ({ ...presence, ...planning }));

export function schemas(depth = 2): fc.Arbitrary<Schema> {
  const flat: fc.Arbitrary<tf.Attribute>[] = [
    modes.map((mode) => tf.string("", mode)),
    modes.map((mode) => tf.string("", { ...mode, equal: sameLetters })),
    modes.map((mode) => tf.number("", mode)),
    modes.map((mode) => tf.bool("", mode)),
    modes.map((mode) => tf.list("", tf.element.number(), mode)),
    modes.map((mode) => tf.set("", tf.element.string(), mode)),
    modes.map((mode) => tf.map("", tf.element.string({ equal: sameLetters }), mode)),
    fc.constant(tf.string("", { default: "a" })),
    fc.constant(tf.list("", tf.element.string(), { default: ["a"] })),
  ];
  const nested = (inner: Schema, mode: tf.Options<never>) =>
    fc.constantFrom<tf.Attribute>(
      tf.object("", inner, mode as object),
      tf.list("", tf.element.object(inner), mode as object),
      tf.map("", tf.element.object(inner), mode as object),
      tf.block("", inner),
      tf.blocks("", inner),
    );
  const deep = depth === 0 ? [] : [fc.tuple(schemas(depth - 1), modes).chain((pair) => nested(...pair))];
  return fc.dictionary(names, fc.oneof(...flat, ...deep, ...deep, ...deep), { minKeys: 1 });
}

const strings = fc.oneof(
  fc.constantFrom("", "a", "A", `\uFEFF${"long".repeat(99)}`),
  fc.string({ unit: "grapheme", maxLength: 3 }),
);
const numbers = fc.oneof(
  fc.maxSafeInteger(),
  fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((number) => number + 0),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 90n }),
  fc.constantFrom(0.1, Infinity, -(2n ** 63n), new LongDecimal(`0.${"3".repeat(40)}`)),
);

function present(type: Type, member: (type: Type) => fc.Arbitrary<Value>): fc.Arbitrary<Value> {
  switch (type.kind) {
    case "string":
      return strings;
    case "number":
      return numbers;
    case "bool":
      return fc.boolean();
    case "object":
      return fc.record(mapRecord(type.attributes, member), { noNullPrototype: true });
    case "map":
      return fc.array(fc.tuple(keys, member(type.element)), { maxLength: 3 }).map(Object.fromEntries);
    default:
      return fc.array(member(type.element), { maxLength: 3 });
  }
}

/** Anything of the type, with nulls and unknowns at any depth. */
export function values(type: Type): fc.Arbitrary<Value> {
  return fc.oneof({ weight: 4, arbitrary: present(type, values) }, fc.constantFrom<Value>(null, UNKNOWN));
}

function configured(type: Type): fc.Arbitrary<Value> {
  const value = present(type, configured);
  if (!isAttribute(type) || type.required || (type.block && type.kind === "list")) return value;
  return type.optional ? fc.option(value, { freq: 3 }) : fc.constant(null);
}

/** A wholly known configuration that Terraform would let through. */
export function configs(schema: Schema): fc.Arbitrary<Values> {
  return fc.record(mapRecord(schema, configured), { noNullPrototype: true });
}
