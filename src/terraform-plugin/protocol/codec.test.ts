import { expect, test } from "bun:test";
import fc from "fast-check";
import { schemas, values } from "#terraform-plugin/arbitraries.suite.ts";
import { bool, element, map, number, string } from "#terraform-plugin/builders.ts";
import { objectType } from "#terraform-plugin/schema.ts";
import { LongDecimal, UNKNOWN, type Value } from "#terraform-plugin/value.ts";
import { decodeValue, encodeValue } from "./codec.ts";

const hex = (digits: string) => Buffer.from(digits, "hex");
const text = (content: string) => Buffer.concat([Uint8Array.of(0xd9, content.length), Buffer.from(content)]);

test("any value of any type survives the round trip", () => {
  const typed = schemas()
    .map(objectType)
    .chain((type) => fc.tuple(fc.constant(type), values(type)));
  fc.assert(
    fc.property(typed, ([type, value]) => {
      expect(decodeValue(type, encodeValue(type, value))).toEqual(value);
    }),
    { numRuns: 500 },
  );
});

test.each<[string, Buffer, Value]>([
  ["a plain unknown", hex("d40000"), UNKNOWN],
  ["a refined unknown", hex("c7030c8101c2"), UNKNOWN],
  ["0.1 as text", text("0.1"), 0.1],
  ["a tiny fraction as text", text("0.00000001"), 1e-8],
  [
    "more digits than a double has",
    text("0.10000000000000000001"),
    new LongDecimal("0.10000000000000000001"),
  ],
  ["a small number in 64 bits", hex("cf0000000000000005"), 5],
  ["2^53 + 1", hex("cf0020000000000001"), 2n ** 53n + 1n],
  ["2^64 as a double", hex("cb43f0000000000000"), 2n ** 64n],
])("it reads %s", (_, bytes, expected) => {
  expect(decodeValue(number(""), bytes)).toEqual(expected);
});

test("__proto__ is a key like any other", () => {
  const type = map("", element.string());
  const decoded = decodeValue(type, encodeValue(type, JSON.parse('{"__proto__":"x"}')));
  expect(Object.entries(decoded ?? {})).toEqual([["__proto__", "x"]]);
});

test("a value of another type is refused without being quoted", () => {
  expect(() => decodeValue(bool(""), text("secret"))).toThrow(/^Terraform sent .* bool expected$/);
  expect(() => decodeValue(string(""), hex("01"))).toThrow("string expected");
  expect(() => decodeValue(map("", element.string()), text("secret"))).toThrow("map expected");
});
