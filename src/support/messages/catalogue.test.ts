import { expect, test } from "bun:test";
import { join } from "node:path";
import { areas, english, type MessageCode } from "./catalogue.ts";
import { literalsOf, parametersOf, valuePatterns } from "./template.ts";

const ROOT = join(import.meta.dir, "../../..");

async function sourcesIn(pattern: string): Promise<[path: string, text: string][]> {
  const paths = (await Array.fromAsync(new Bun.Glob(pattern).scan(ROOT))).filter(
    (path) => !/\.(test|suite)\.ts$|^src\/support\/messages\/areas\/|__pycache__/.test(path),
  );
  return Promise.all(paths.map(async (path) => [path, await Bun.file(join(ROOT, path)).text()]));
}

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

// The runtimes are in several languages and are stored with a function's code, so they cannot use the catalogue.
test("the runtimes say what the catalogue has for them", async () => {
  const wordsOf = (text: string): string =>
    text
      .replace(/\\n|\bf(?=["'])/g, " ")
      .match(/[A-Za-z]+/g)
      ?.join(" ") ?? "";
  const code = wordsOf((await sourcesIn("runtimes/**/*")).map(([, text]) => text).join("\n"));
  const missing = Object.entries(areas)
    .flatMap(([name, area]) => (name.startsWith("runtime") ? codesOf(area) : []))
    .flatMap((name) => literalsOf(english[name]))
    .flatMap((literal) => literal.split(": "))
    .filter((literal) => !code.includes(wordsOf(literal)));
  expect(missing).toEqual([]);
});
