import { expect, test } from "bun:test";
import { languageNamed } from "#languages/index.ts";
import { bundleOfTree } from "#test/server.ts";
import { entrypointOf } from "./entrypoint.ts";

const installing = (postinstall: string) => JSON.stringify({ scripts: { postinstall } });

test.each([
  ["nodejs", { "handler.js": "", "index.js": "" }, undefined, "handler.js"],
  ["nodejs", { "handler.js": "exports.handle = () => 1;" }, undefined, "handler.handle"],
  ["nodejs22", { "handler/index.mjs": "", "index.js": "" }, undefined, "handler/index.mjs"],
  ["nodejs", { "handler.js": "", "index.js": "" }, "index.run", "index.run"],
  ["nodejs", { "handler.py": "", "index.js": "" }, undefined, "index.js"],
  [
    "nodejs",
    { "package.json": installing("node a.js >handler.js"), "a.js": "" },
    undefined,
    "handler.handle",
  ],
  ["nodejs", { "package.json": installing("make"), "a.js": "", "b.js": "" }, undefined, "handler.handle"],
  ["nodejs", { "package.json": installing("husky"), "index.js": "" }, undefined, "index.js"],
  ["python3.11", { "handler.py": "", "main.py": "" }, undefined, "handler.py"],
  ["python", { "main.py": "def main(): ..." }, undefined, "main.main"],
])("%s in %j with the entrypoint %p starts at %s", (runtime, tree, entrypoint, expected) => {
  expect(entrypointOf(languageNamed(runtime), bundleOfTree(tree), { entrypoint, convention: "event" })).toBe(
    expected,
  );
});

test("code in which nothing can be detected is refused, with its files named", () => {
  expect(() =>
    entrypointOf(languageNamed("nodejs"), bundleOfTree({ "a.js": "", "b.js": "" }), { convention: "event" }),
  ).toThrow("a.js, b.js");
});
