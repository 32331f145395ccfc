import { expect, test } from "bun:test";
import { languageOfSettings } from "#languages/index.ts";
import { bundleOfTree } from "#test/server.ts";

const MAIN = "package main\nfunc main() {}";

function orderOf(runtime: string, files: Record<string, string>, command?: string) {
  const script = languageOfSettings({ runtime, startCommand: "x" })?.buildScript;
  return script?.plan(bundleOfTree(files), { entrypoint: "", command }).order;
}

test.each([
  [{ "main.go": MAIN, "cmd/tool/main.go": MAIN }, "go build -o server .'"],
  [{ "lib.go": "package lib", "cmd/web/main.go": MAIN }, "go build -o server ./cmd/web'"],
])("Go builds the main package at the top, or else the only one", (files, command) => {
  expect(orderOf("go", files)).toEqual({ steps: expect.stringContaining(command) });
});

test.each([
  [
    { "cmd/a/main.go": MAIN, "cmd/b/main.go": MAIN },
    "several main packages: cmd/a, cmd/b. Set build_command",
  ],
  [{ "lib.go": "package lib" }, "no package main"],
  [{ "main.go": MAIN, "server/routes.go": "package server" }, "since a folder is"],
])("Go asks for a build_command where it would have to guess", (files, complaint) => {
  expect(() => orderOf("go", files)).toThrow(complaint);
  expect(orderOf("go", files, "make")).toEqual({ steps: expect.stringContaining("build_command=make") });
});

test("code that is ready to run is not built", () => {
  expect(orderOf("go", { app: "\x7fELF" })).toBeUndefined();
  expect(orderOf("go", { app: "\x7fELF", "main.go": MAIN }, "")).toBeUndefined();
  expect(orderOf("php", { "index.php": "" })).toBeUndefined();
  expect(orderOf("python", { "app.py": "async def app(scope, receive, send): pass" })).toBeUndefined();
});
