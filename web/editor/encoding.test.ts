import { expect, test } from "bun:test";
import { encodingOf } from "./encoding.ts";

test.each([
  ["LF", "a\nb\n", "a\nb\nc\n"],
  ["CRLF", "a\r\nb\r\n", "a\r\nb\r\nc\r\n"],
  ["a byte order mark", "\uFEFFa\r\n", "\uFEFFa\r\nc\r\n"],
  ["mixed endings", "a\r\nb\n", "a\r\nb\nc\n"],
  ["no ending", "a", "ac\n"],
])("an edit of a file with %s changes nothing else", (_, text, expected) => {
  const { shown, stored } = encodingOf(text);
  expect(stored(shown)).toBe(text);
  expect(stored(`${shown}c\n`)).toBe(expected);
});
