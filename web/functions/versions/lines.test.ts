import { expect, test } from "bun:test";
import { structuredPatch } from "diff";
import fc from "fast-check";
import { linesOf, sideBySide } from "./lines.ts";

test("each column has its file's lines in order, under their own numbers", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "-c", "\\d"), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const { hunks } = structuredPatch("", "", before.join("\n"), after.join("\n"), "", "", { context: 99 });
      for (const { oldStart, newStart, lines } of hunks) {
        const rows = sideBySide(linesOf({ from_line: oldStart, to_line: newStart, lines }));
        const numbered = (texts: string[]) => texts.map((text, index) => `${index + 1} ${text}`);
        expect(rows.flatMap(({ left }) => (left ? `${left.from} ${left.text}` : []))).toEqual(
          numbered(before),
        );
        expect(rows.flatMap(({ right }) => (right ? `${right.to} ${right.text}` : []))).toEqual(
          numbered(after),
        );
      }
    }),
    { seed: 20 },
  );
});
