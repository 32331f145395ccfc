import { expect, test } from "bun:test";
import { areas, english, type MessageCode } from "./catalogue.ts";
import { literalsOf, parametersOf, valuePatterns } from "./template.ts";

function codesOf(area: object): MessageCode[] {
  return Object.values(area).flatMap(Object.keys) as MessageCode[];
}

test("no two messages have one code, or one text", () => {
  const codes = Object.values(areas).flatMap(codesOf);
  expect(codes.filter((code, index) => codes.indexOf(code) !== index)).toEqual([]);
  const byText = Map.groupBy(codes, (code) => literalsOf(english[code]).join("\0"));
  const alike = [...byText.values()].filter(
    (group) => new Set(group.map((code) => english[code].replace(/\{\w+/g, ""))).size < group.length,
  );
  expect(alike).toEqual([]);
});

test("a template is one line, and its parameters are of known kinds and apart", () => {
  const kinds = [...Object.keys(valuePatterns), "sentence", "reason", "phrase", "term", "list", "message"];
  for (const template of Object.values(english)) {
    expect(template).not.toContain("\n");
    expect(literalsOf(template).slice(1, -1), template).not.toContain("");
    for (const { kind } of parametersOf(template)) expect(kinds, template).toContain(kind);
  }
});
