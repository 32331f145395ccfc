import { describe, expect, test } from "bun:test";
import { type Bundle, bundleOf } from "#bundle/index.ts";
import { languageNamed, languageOfImage } from "./index.ts";
import { describeLoadError } from "./load-error.ts";
import { nodejs } from "./nodejs/language.ts";
import { python } from "./python/language.ts";

type Texts = Record<string, string>;

function code(texts: Texts): Bundle {
  return bundleOf(
    Object.entries(texts).map(([path, text]) => ({ path, content: Buffer.from(text), executable: false })),
  );
}

test("languages are found by name or alias", () => {
  expect(["nodejs", "nodejs22", "python3.11", "cobol"].map(languageNamed)).toEqual([
    nodejs,
    nodejs,
    python,
    undefined,
  ]);
});

test.each([
  ["ghcr.io/fission/node-env", "nodejs"],
  ["node-env-22", "nodejs"],
  ["registry:5000/fission/node-builder-22:1.32.5", "nodejs"],
  ["fission/python-env:1.2", "python"],
  ["python-builder@sha256:0abc", "python"],
  ["python-env/other:node-env", undefined],
  ["fission/jvm-env", undefined],
  ["python:3.13", undefined],
])("the image %s is %s", (image, name) => {
  expect(languageOfImage(image)?.name).toBe(name);
});

describe.each([nodejs, python].map((language) => [language.name, language] as const))("%s", (_, language) => {
  const bundle = code({ "main.js": "\uFEFFa\r\n", "main.py": "b" });

  test("the adapter is one added file, and can be taken out again", () => {
    const { files } = language.adapt(bundle, "main.main");
    expect(files).toHaveLength(3);
    expect(language.withoutAdapter(bundleOf(files))).toEqual(bundle);
  });

  test.each(["sless_adapter.js", "sless_adapter.py", "sless_adapter/__init__.py"])("%s collides", (path) => {
    expect(() => language.adapt(code({ [path]: "" }), "main.main")).toThrow(`Rename ${path}`);
  });

  test.each(["../a.b", "/a.b", "a..b", "a.", " ", "a:b:c", "a\\b", "a\nb"])(
    "%j is no entrypoint",
    (given) => {
      expect(() => language.entrypointOf(bundle, given)).toThrow("is not valid");
    },
  );

  test("code that could mean several files, or none, is refused", () => {
    const several = code({ "a.js": "", "b.js": "", "a.py": "", "b.py": "" });
    expect(() => language.entrypointOf(several)).toThrow(/: a\.\w+, b\.\w+\. Set the entrypoint/);
    expect(() => language.entrypointOf(code({ "main.go": "" }))).toThrow("The code has no");
  });
});

describe("nodejs", () => {
  test.each<[Texts, string | undefined, string]>([
    [{ "a.mjs": "", ".eslintrc.js": "", "lib/b.js": "" }, undefined, "a.mjs"],
    [{ "main.js": "", "index.cjs": "" }, "", "index.cjs"],
    [{ "index.js": "", "src/a.js": "", "package.json": '\uFEFF{"main":"./src/a"}' }, undefined, "src/a.js"],
    [
      { "src/a.js": "", "node_modules/b/index.js": "", "package.json": '{"main":"gone.js"}' },
      undefined,
      "src/a.js",
    ],
    [{ "main.js": "exports.Handler = f" }, "Handler", "main.js.Handler"],
    [{ "main.js": "function main() {}" }, "main", "main"],
    [{ "main.js": "" }, "dist/built.run", "dist/built.run"],
  ])("%j and the entrypoint %j give %s", (texts, given, entrypoint) => {
    expect(nodejs.entrypointOf(code(texts), given)).toBe(entrypoint);
  });

  test.each([
    ['{"dependencies":{"a":"1"}}', true],
    ['{"scripts":{"postinstall":"tsc"}}', true],
    ['{"type":"module","dependencies":{}}', false],
    ['{"devDependencies":{"a":"1"},"scripts":{"test":"a"}}', false],
    ["null", false],
    ["{", true],
  ])("package.json %s needs a build: %p", (text, needed) => {
    expect(nodejs.needsBuild(code({ "package.json": text }))).toBe(needed);
  });

  test("a broken package.json is named", () => {
    expect(() => nodejs.entrypointOf(code({ "package.json": "{" }))).toThrow(
      "package.json is not valid JSON",
    );
  });
});

describe("python", () => {
  test.each<[Texts, string | undefined, string]>([
    [{ "main.py": "def handler(c): ...\ndef main(): ...", "a.py": "" }, undefined, "main.main"],
    [{ "app.py": "\uFEFFasync def handler(c): ...", "util.py": "def f(): ..." }, undefined, "app.handler"],
    [{ "src/a.py": "def _f(): ...\ndef run(): ..." }, undefined, "src/a.run"],
    [{ "main.py": "from app import handler\ndef helper(): ..." }, undefined, "main.py"],
    [{ "main.py": "def run(): ...", "run.py": "" }, "run", "run"],
    [{ "app.py": "def main(): ..." }, "app", "app.main"],
    [{ "app.py": "" }, "run", "app.run"],
  ])("%j and the entrypoint %j give %s", (texts, given, entrypoint) => {
    expect(python.entrypointOf(code(texts), given)).toBe(entrypoint);
  });

  test.each([
    ["# web\r\nrequests==2\r\n", true],
    ["-r base.txt", true],
    ["\uFEFF# none\r\n\r\n  # yet\n--index-url https://example.org", false],
  ])("requirements.txt %j needs a build: %p", (text, needed) => {
    expect(python.needsBuild(code({ "requirements.txt": text }))).toBe(needed);
  });
});

test.each([
  [nodejs, undefined, "index.js"],
  [nodejs, "run", "index.js"],
  [nodejs, "app.run", "app.js"],
  [nodejs, "src/app.mjs", "src/app.mjs"],
  [nodejs, "app.cjs.run", "app.cjs"],
  [python, undefined, "main.py"],
  [python, "run", "main.py"],
  [python, "app.py", "app.py"],
  [python, "src.app.run", "src/app.py"],
])("a snippet is stored where its entrypoint finds it: %#", (language, entrypoint, path) => {
  expect(language.sourceFile(entrypoint)).toBe(path);
  expect(language.sourceFile(entrypoint, code({ [path]: "def run(): exports.run" }))).toBe(path);
  expect(() => language.sourceFile("gone.run", code({ [path]: "" }))).toThrow("matches no file");
});

test("a load error is described with as much of its place as is known", () => {
  const error = { kind: "syntax", message: "SyntaxError: bad" } as const;
  expect(describeLoadError({ ...error, file: "main.py", line: 3 })).toBe("main.py, line 3: SyntaxError: bad");
  expect(describeLoadError({ ...error, file: "main.py" })).toBe("main.py: SyntaxError: bad");
  expect(describeLoadError(error)).toBe("SyntaxError: bad");
});
