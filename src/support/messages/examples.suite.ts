import fc from "fast-check";
import { codesIn, english, type Group, type MessageCode } from "./catalogue.ts";
import { inEnglish, type Message } from "./index.ts";
import { type Kind, parametersOf } from "./template.ts";

export const allCodes = Object.keys(english) as MessageCode[];

// A user's values are in capitals or Cyrillic, so that a test can tell them from English that was left untranslated.
const word = fc.stringMatching(/^[A-Z][A-Z0-9_]{0,8}$/);
const value = fc.oneof(word, fc.stringMatching(/^[A-Z]{2}[A-Zя$&{}<>*\\ ]{0,12}[A-Z]$/));

function plainMessageOf(group: Group): fc.Arbitrary<string> {
  const plain = codesIn(group).filter((code) => parametersOf(english[code]).length === 0);
  return fc.constantFrom(...plain.map((code) => english[code]));
}

const values: Record<Kind, fc.Arbitrary<string>> = {
  value,
  word,
  number: fc.integer({ min: 2, max: 99 }).map(String),
  time: fc.integer({ min: 0, max: 2e9 }).map((seconds) => new Date(seconds * 1000).toISOString()),
  key: fc.tuple(word, word).map((parts) => parts.join("/")),
  file: word.map((name) => `${name}.JS`),
  field: word.map((name) => `env.${name}`),
  sentence: fc.constant(english.caller_left),
  reason: plainMessageOf("reasons").filter((text) => !text.endsWith(".")),
  phrase: fc.constantFrom(english.token_expired, english.no_builder, english.subject_zip),
  term: fc.oneof(value, fc.constant(english.no_cause)),
  list: fc.array(word, { minLength: 1, maxLength: 3 }).map((names) => names.join(", ")),
  message: fc.oneof(value, fc.constant(english.caller_left)),
};

/** A message with this code and any values of the right kinds, and its English. */
export function exampleOf(code: MessageCode): fc.Arbitrary<{ message: Message; text: string }> {
  const params = Object.fromEntries(
    parametersOf(english[code]).map(({ name, kind }) => [name, values[kind]]),
  );
  return fc.record(params).map((chosen) => {
    const message = { code, params: { ...chosen } };
    return { message, text: inEnglish(message) };
  });
}
