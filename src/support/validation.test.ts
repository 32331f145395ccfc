import { expect, test } from "bun:test";
import { z } from "zod";
import { withNestedMessages } from "./messages/recognise.ts";
import type { Problem } from "./problem.ts";
import { validated } from "./validation.ts";

function refusalOf(schema: z.ZodType, value: unknown, names?: Record<string, string>): Problem {
  try {
    validated(z.strictObject({ field: schema }), { field: value }, "invalid", names);
  } catch (problem) {
    return problem as Problem;
  }
  throw new Error("The value was accepted.");
}

test.each([
  ["required", z.string(), undefined],
  ["wrong_type", z.int(), 1.5],
  ["wrong_type", z.record(z.string(), z.string()), []],
  ["wrong_value", z.literal(true), false],
  ["wrong_option", z.enum(["a", "b"]), "c"],
  ["wrong_input", z.union([z.string(), z.int()]), true],
  ["wrong_pattern", z.string().regex(/^a$/), "b"],
  ["wrong_url", z.url(), "b"],
  ["wrong_base64", z.base64(), "!"],
  ["wrong_datetime", z.iso.datetime(), "b"],
  ["number_below", z.int().min(32), 1],
  ["number_not_above", z.number().positive(), 0],
  ["number_above", z.int().max(5), 6],
  ["number_not_below", z.number().lt(5), 5],
  ["text_too_short", z.string().min(2), ""],
  ["text_too_long", z.string().max(2), "abc"],
  ["list_too_short", z.array(z.int()).min(2), []],
  ["list_too_long", z.array(z.int()).max(2), [1, 2, 3]],
  ["unknown_field", z.strictObject({}), { other: 1 }],
  ["name_invalid", z.record(z.string().max(2), z.int()), { long: 1 }],
])("what zod says has the code %s", (code, schema, value) => {
  expect(refusalOf(schema, value).messages.map((message) => withNestedMessages(message))).toMatchObject([
    { code: "field_invalid", params: { reason: { code } } },
  ]);
});

test("a field is named as its caller knows it, and a member keeps its own name", () => {
  const { message } = refusalOf(z.object({ field: z.string() }), {}, { field: "secret_env" });
  expect(message).toBe("secret_env.field: is required");
});

test("of any number of unknown fields, ten are told", () => {
  const fields = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`field${index}`, 1]));
  expect(refusalOf(z.strictObject({}), fields).messages).toHaveLength(10);
});
