import { expect, test } from "bun:test";
import { bundleOf } from "#bundle/index.ts";
import { bundleOfTree } from "#test/server.ts";
import { php } from "./language.ts";

test.each([
  ["<?php function a() {} function handler($c) { return a(); }", "a.php::handler"],
  ["<?php\n  // function old() {}\n  function run($c) { echo '}'; return fn() => run(1); }", "a.php::run"],
  ["<?php class A { function handler() {} } function run() { return <<<T\n it's {\n T; }", "a.php::run"],
  ["<?php function helper() {} print helper();", "a.php"],
  ["<p>it's a function handler() <?= 1 ?>", "a.php"],
])("%j has the entrypoint %s", (source, entrypoint) => {
  expect(php.entrypointOf(bundleOfTree({ "a.php": source }))).toBe(entrypoint);
});

const code = bundleOfTree({ "index.php": "", "api.php": "<?php function handler() {}", "vendor/a.php": "" });

test.each([
  [undefined, "api.php::handler", "api.php"],
  ["App\\run", "api.php::App\\run", "api.php"],
  ["./index.php", "index.php", "index.php"],
  ["index.php::run", "index.php::run", "index.php"],
])("the entrypoint %j means %s", (given, entrypoint, file) => {
  expect([php.entrypointOf(code, given), php.sourceFile(given, code)]).toEqual([entrypoint, file]);
});

test.each(["../a.php", "/a.php::b", "a.php::", "a.php::b::c", "main.handler"])("%j is refused", (given) => {
  expect(() => php.entrypointOf(code, given)).toThrow("is not valid");
});

test("a snippet is stored where its entrypoint looks", () => {
  expect([undefined, "run", "a/b.php::run"].map((given) => php.sourceFile(given))).toEqual([
    "main.php",
    "main.php",
    "a/b.php",
  ]);
});

test("the adapter can be taken out again, and its name is reserved", () => {
  expect(php.withoutAdapter(bundleOf(php.adapt(code, "api.php").files))).toEqual(code);
  expect(() => php.adapt(bundleOfTree({ "sless_adapter/a.php": "" }), "a.php")).toThrow("reserved");
});

test.each([
  ['{"require":{"a/b":"1"}}', true],
  ['{"autoload":{"files":["a.php"]}}', true],
  ['{"require":{"php":">=8","ext-json":"*"}}', false],
  ["null", false],
  ["{", true],
])("composer.json %s needs a build: %p", (text, needed) => {
  expect(php.needsBuild(bundleOfTree({ "composer.json": text }))).toBe(needed);
});
