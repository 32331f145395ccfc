import { expect, test } from "bun:test";
import fc from "fast-check";
import { isDnsLabel } from "#support/names.ts";
import { bundleOfTree } from "#test/server.ts";
import { languageOf, nameOf } from "./detect.ts";

const filesNamed = (paths: string[]) => bundleOfTree(Object.fromEntries(paths.map((path) => [path, ""])));

test.each([
  [["main.py", "static/app.js"], "python"],
  [["package.json", "index.js", "tool.py"], "nodejs"],
  [["package.json", "composer.json", "index.php"], "php"],
  [["src/handler.rb", "README.md"], "ruby"],
  [["go.mod"], "go"],
  [["f.pl"], "perl"],
])("%p is %s", (paths, language) => {
  expect(languageOf(filesNamed(paths))).toBe(language);
});

test("a doubt is named rather than guessed away", () => {
  expect(() => languageOf(filesNamed(["a.py", "b.js"]))).toThrow(
    "could be nodejs or python. Name it with --language",
  );
  expect(() => languageOf(filesNamed(["notes.txt"]))).toThrow("No file is in a language");
});

test("any directory with a letter early in its name gives a valid function name", () => {
  const text = fc.string({ maxLength: 80 }).map((name) => name.replaceAll("/", ""));
  fc.assert(fc.property(text, (rest) => isDnsLabel(nameOf(`/tmp/_My${rest}`), 50)));
  expect(nameOf("/tmp/My App_2/")).toBe("my-app-2");
});
