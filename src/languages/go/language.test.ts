import { expect, test } from "bun:test";
import { bundleOf } from "#bundle/index.ts";
import { textOf } from "#languages/sources.ts";
import { bundleOfTree } from "#test/server.ts";
import { go } from "./language.ts";

const handler = (name: string, body = "") =>
  `func ${name}(w http.ResponseWriter, r *http.Request) { ${body} }\n`;
const adapted = (tree) => bundleOf(go.adapt(bundleOfTree(tree), "Handler").files);

test.each([
  [{ "a.go": handler("Other"), "b.go": handler("Handler") }, undefined, "Handler", "b.go"],
  [
    { "a.go": `// ${handler("Handler")}${handler("Hello")}`, "a_test.go": handler("Fake") },
    "",
    "Hello",
    "a.go",
  ],
  [{ "a.go": "package main\nvar (\n\tx = 1\n\tMux = http.NewServeMux()\n)" }, "main.Mux", "Mux", "a.go"],
])("%j and the entrypoint %j give %s", (tree, given, entrypoint, file) => {
  expect(go.entrypointOf(bundleOfTree(tree), given)).toBe(entrypoint);
  expect(go.sourceFile(given, bundleOfTree(tree))).toBe(file);
});

test.each([
  [{ "a.go": handler("A") + handler("B") }, undefined, "Set the entrypoint to one of: A, B."],
  [{ "a.go": handler("A") }, "Gone", 'no function named "Gone"'],
  [{ "a.go": handler("A") }, "A }); func init() {", "is not valid"],
  [{ "a.go": `package hello\n${handler("A")}` }, undefined, "a.go is in package hello"],
  [{ "cmd/a.go": handler("A") }, undefined, "no .go file at its top"],
])("%j with the entrypoint %j is refused", (tree, given, message) => {
  expect(() => go.entrypointOf(bundleOfTree(tree), given)).toThrow(message);
});

test.each([
  { "main.go": `\uFEFF${handler("Handler")}\r\n` },
  { "main.go": "package main", "go.mod": "module a", "lib/b.go": "package lib" },
  { "main.go": "package main", "go.mod": "module a", "go.work": "use ." },
])("the adapter can be taken out of %j again", (tree) => {
  expect(go.withoutAdapter(adapted(tree))).toEqual(bundleOfTree(tree));
});

test.each(["sless_adapter.go", "lib/sless_adapter.go", "sless_adapter/a.go"])("%s collides", (path) => {
  expect(() => adapted({ [path]: "" })).toThrow(`Rename ${path}`);
});

test.each([
  ['fmt.Print("os.Exit") // time.Now', ["fmt"]],
  [
    'import (\n\t"crypto/rand"\n\tlog "a/b"\n\t"c/go-json"\n)\nrand.Read log.Print json.Marshal io.EOF',
    ["io"],
  ],
  ["var log = a.url.Path\nlog.Print(f(os.Args...))", ["os"]],
])("the snippet %j is given the imports %j", (text, imports) => {
  const header = textOf(adapted({ "main.go": text }), "sless_adapter.snippet.go")?.split("//line")[0];
  expect(header?.match(/(?<=import ")[^"]+/g)).toEqual(imports);
});

test("the plugin carries the files that fit and are not for the compiler, and names the others", () => {
  const tree = {
    "main.go": "",
    "go.mod": "",
    "vendor/a/b.txt": "",
    "a.txt": "a",
    big: "x".repeat(10 * 2 ** 20),
  };
  const source = textOf(adapted(tree), "sless_adapter/data.go");
  expect(source?.match(/^\t.*/gm)).toEqual(['\t{"a.txt", 0644, "YQ=="},']);
  expect(source).toContain("Only go:embed can read big.");
});

test("code of another language calls for no Go build", () => {
  expect(go.needsBuild(bundleOfTree({ "main.go": "" }))).toBe(true);
  expect(go.needsBuild(bundleOfTree({ "main.js": "" }))).toBe(false);
});
