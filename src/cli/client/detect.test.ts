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
  [["src/index.ts", "tsconfig.json"], "nodejs"],
  [["package.json", "src/index.ts", "release.py"], "nodejs"],
  [["package.json"], "nodejs"],
  [["app.config.js"], "nodejs"],
  [["index.js", "node_modules/gyp/main.py"], "nodejs"],
  [["uv.lock", "src/app/main.py", "docs/search.js"], "python"],
  [["poetry.lock", "app/main.py", "package.json", "vite.config.ts", "assets/main.ts"], "python"],
  [["manage.py", "package.json", "tailwind.config.js", "src/main.ts"], "python"],
  [["app.py", "package.json", "static/app.js", "node_modules/a/index.js"], "python"],
  [["package.json", "public/index.js", "scripts/release.py"], "nodejs"],
  [["main.py", "cdk.ts"], "python"],
  [["src/main.py", "web/app.ts"], "python"],
  [["index.php", "app.ts"], "php"],
  [["package.json", "index.js", "manage.py"], "nodejs"],
])("%p is %s", (paths, language) => {
  expect(languageOf(filesNamed(paths))).toBe(language);
});

test("a pyproject.toml counts only if it declares a project", () => {
  const beside = (text: string) => bundleOfTree({ "pyproject.toml": text, "a.js": "", "lib/b.py": "" });
  expect(languageOf(beside("[tool.ruff]"))).toBe("nodejs");
  expect(languageOf(beside('[project]\nname = "b"'))).toBe("python");
});

test("the file that package.json names is Node's code, wherever it lies", () => {
  const tree = { "package.json": '{"main": "./public/index.js"}', "public/index.js": "", "release.py": "" };
  expect(languageOf(bundleOfTree(tree))).toBe("nodejs");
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
