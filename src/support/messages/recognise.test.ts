import { expect, test } from "bun:test";
import fc from "fast-check";
import { codesIn } from "./catalogue.ts";
import { allCodes, exampleOf } from "./examples.suite.ts";
import { aboutField, coded, inEnglish, say } from "./index.ts";
import { recognise, recognisePhrase, withNestedMessages } from "./recognise.ts";

function rejoined(text: string): string {
  return recognise(text).map(inEnglish).join("");
}

test("every message is recognised, with its parameters", () => {
  for (const code of allCodes)
    fc.assert(
      fc.property(exampleOf(code), ({ message, text }) => {
        expect(recognisePhrase(text)).toEqual(message);
      }),
      { numRuns: 5 },
    );
});

test("a sentence is found on any line of a tool's output, which is kept", () => {
  const sentence = fc.constantFrom(...codesIn("sentences")).chain(exampleOf);
  fc.assert(
    fc.property(sentence, fc.constantFrom("\n", "\r\n"), ({ text }, newline) => {
      const parts = recognise(["npm error code E404", text, "  at run (index.js:1)"].join(newline));
      expect(parts.slice(0, 2)).toEqual(["npm error code E404", newline]);
      expect(parts[2]).toHaveProperty("code");
      expect(parts.slice(2, -2).map(inEnglish).join("")).toBe(text);
      expect(parts.slice(-2)).toEqual([newline, "  at run (index.js:1)"]);
    }),
    { numRuns: 300 },
  );
});

test("nothing is lost of any text, even one made of pieces of messages", () => {
  const message = fc.constantFrom(...allCodes).chain(exampleOf);
  const piece = fc.oneof(
    message.map(({ text }) => text),
    fc.string(),
    fc.constantFrom(" ", "; ", ": ", ".", "\n"),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      expect(rejoined(pieces.join(""))).toBe(pieces.join(""));
    }),
  );
});

test("several messages on a line are told apart", () => {
  const issues = [
    aboutField("language", say("not_one_of", { choices: "go, php" })),
    aboutField("name", say("required")),
  ];
  expect(recognise(inEnglish(issues))).toEqual([issues[0], "; ", issues[1]]);
  const sentences = [coded("no_such_domain", { host: "a.example" }), coded("caller_left")];
  expect(recognise(sentences.map(inEnglish).join(" "))).toEqual([sentences[0], " ", sentences[1]]);
});

test("a value may hold the text that follows it", () => {
  const message = coded("access_limited", {
    actor: "key a, b (1)",
    functions: "a, b, c",
    reason: say("not_to_function", { name: "d" }),
    hint: "",
  });
  expect(recognise(inEnglish(message))).toEqual([message]);
});

test.each([
  "Error: User 42 does not exist.",
  "Error: is required",
  "has expired",
  "fatal: does not exist",
  "error: a, b and 3 more",
  "Warning: the cache is cold",
  "Upload failed (try later).",
  'File "main.py", line 3, in handler',
  "Not found: The caller left",
])("a user's or a tool's text is not taken for ours: %s", (text) => {
  expect(recognise(text)).toEqual([text]);
});

test("a line that is built to be ambiguous takes a bounded number of tries", () => {
  // Trying every way to divide one of these would not end within the test's timeout.
  for (const piece of [" (", ": ", "The caller left. ", "a: is required; ", "the name ", ", until "]) {
    const text = `${`a: ${piece.repeat(400)}).\n`.repeat(3)}${piece.repeat(400)}`;
    expect(rejoined(text)).toBe(text);
  }
});

test("a parameter that is a message gets its code, and a user's value does not", () => {
  const limit = say("limit_of", { size: say("megabytes", { size: 5 }) });
  expect(withNestedMessages(coded("answer_too_large_for_queue", { limit, queue: "none" })).params).toEqual({
    limit: { code: "limit_of", params: { size: { code: "megabytes", params: { size: "5" } } } },
    queue: "none",
  });
});
