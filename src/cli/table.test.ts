import { expect, test } from "bun:test";
import fc from "fast-check";
import { csv, table } from "./table.ts";

const hostile = fc.string({ unit: fc.constantFrom(..."\x1b\x07\x9b\r\n\t\u202e\u2028=+-@＝;,\"' a1") });
const runs = { seed: 1, numRuns: 500 };

test("a row stays one line of plain text, in a table and in CSV", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      for (const format of [table, csv]) {
        const lines = format(["A", "B"], [[text, 1]]).split("\n");
        expect(lines).toEqual([expect.any(String), expect.stringMatching(/^[ -~＝]+$/)]);
      }
    }),
    runs,
  );
});

test("no cell of a CSV begins as a formula, whether commas or semicolons part the cells", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const line = csv([], [[text]]).slice(1);
      for (const cell of line.split(";")) expect(cell).not.toMatch(/^[\s"]*[=+\-@＝]/);
    }),
    runs,
  );
});

test("ordinary text and numbers are unchanged in CSV", () => {
  expect(csv(["a", "b", "c"], [["zoë+tag@example.com", 'Smith, "Al"', -1.5]])).toBe(
    'a,b,c\nzoë+tag@example.com,"Smith, ""Al""",-1.5',
  );
});
