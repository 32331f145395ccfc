import { expect, test } from "bun:test";
import { bundleOf } from "#bundle/index.ts";
import { bundleOfTree } from "#test/server.ts";
import { ruby } from "./language.ts";

test.each([
  [{ "a.rb": "def main; end", "lib/b.rb": "def handler(c)\nend" }, "handler", "lib/b.rb"],
  [
    { "a.rb": "  class A\n    def handler; end\n  end\n  def run = 1", "test/b.rb": "def b; end" },
    "run",
    "a.rb",
  ],
  [{ "a.rb": "define_method(:handler) {}" }, "handler", "a.rb"],
])("%j has the entrypoint %s, in %s", (tree, method, file) => {
  const code = bundleOfTree(tree);
  expect([ruby.entrypointOf(code), ruby.sourceFile(undefined, code)]).toEqual([method, file]);
});

test("an entrypoint that is no method, and code that is no Ruby, are refused", () => {
  expect(() => ruby.entrypointOf(bundleOfTree({ "a.rb": "" }), "a.handler")).toThrow("is not valid");
  expect(() => ruby.entrypointOf(bundleOfTree({ "a.py": "" }))).toThrow("The code has no .rb file");
});

test("Fission would load the adapter alone, which can be taken out again whatever the files are called", () => {
  const code = bundleOfTree({
    "a.rb": "\uFEFFa\r\n",
    "sless_adapter.rb": "mine",
    "vendor/function/b.rb": "",
  });
  const { files } = ruby.adapt(code, "handler");
  expect(files.map(({ path }) => path).filter((path) => /^(?!vendor).*\.rb$/.test(path))).toEqual([
    "sless_adapter.rb",
  ]);
  expect(ruby.withoutAdapter(bundleOf(files))).toEqual(code);
  expect(ruby.withoutAdapter(code)).toEqual(code);
});

test.each([
  ['source "https://rubygems.org"\r\ngem "a"', true],
  ["gemspec", true],
  ['source "https://rubygems.org"\n# gem "a"', false],
])("the Gemfile %j needs a build: %p", (text, needed) => {
  expect(ruby.needsBuild(bundleOfTree({ Gemfile: text }))).toBe(needed);
});
