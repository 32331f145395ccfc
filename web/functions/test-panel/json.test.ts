import { expect, test } from "bun:test";
import fc from "fast-check";
import { prettyJson } from "./json.ts";

test("indents as JSON.stringify does", () => {
  fc.assert(
    fc.property(
      fc.jsonValue(),
      (value) => prettyJson(JSON.stringify(value)) === JSON.stringify(value, null, 2),
    ),
  );
});

test("keeps large numbers and the order of keys", () => {
  expect(prettyJson('{"2":12345678901234567890, "1":1.0}')).toBe(
    '{\n  "2": 12345678901234567890,\n  "1": 1.0\n}',
  );
});

test("leaves other text alone", () => {
  expect(prettyJson("<p>a, b</p>")).toBeUndefined();
});
