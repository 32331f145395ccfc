import { expect, test } from "bun:test";
import fc from "fast-check";
import { logEntry } from "#history/entry.ts";
import { line } from "#test/history.ts";
import { withoutTerminalCodes } from "./text.ts";

const codes = fc.constantFrom(
  "\x1b[0m",
  "\x1b[38;2;255;0;0m",
  "\x1b[?25l",
  "\x9b2K",
  "\x1b]0;a title\x07",
  "\x1b]8;;https://example.com\x1b\\",
  "\x1b(B",
  "\x1b7",
);

test("codes go and text stays, wherever they are", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.string({ unit: "grapheme" }), codes)), (parts) => {
      expect(withoutTerminalCodes(`${parts.flat().join("")}\r`)).toBe(parts.map(([text]) => text).join(""));
    }),
    { seed: 1 },
  );
});

test("a code that is never closed hides nothing", () => {
  expect(withoutTerminalCodes("\x1b]the cause\x1b")).toBe("the cause");
});

test("codes do not count towards a line's length", () => {
  expect(logEntry(line("\x1b[1mx\x1b[0m".repeat(16_384))).detail.line).toBe("x".repeat(16_384));
});
