import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import type { BuildReport, LoadError } from "#languages/adapter.ts";
import { adapterContract, BARE_FAILURE } from "#languages/driver.suite.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { drive, serve } from "./driver.suite.ts";

const OK = '() => "ok"';

async function expectOk(tree: Tree, entrypoint?: string): Promise<void> {
  const { probe, reply } = await drive(tree, { entrypoint });
  expect(probe.error).toBeUndefined();
  expect(reply).toMatchObject({ status: 200, body: "ok" });
}

adapterContract(drive, {
  "index.js":
    'const text = process.env.GREETING; let calls = 0; module.exports = () => text + " " + ++calls;',
});

describe("modules", () => {
  const styles = {
    CommonJS: { "index.js": 'module.exports = require("./lib.js");', "lib.js": `module.exports = ${OK};` },
    ESM: { "index.js": 'export { default } from "./lib.js";', "lib.js": `await 0;\nexport default ${OK};` },
  };
  for (const [style, tree] of Object.entries(styles)) {
    test(`${style} loads with no package.json`, () => expectOk(tree));

    test.each(["{}", '{"type":"commonjs"}', '{"type":"module"}'])(
      `${style} with a BOM and CRLF loads under %s`,
      (json) => {
        const files = Object.entries({ ...tree, "package.json": json });
        return expectOk(Object.fromEntries(files.map(([path, text]) => [path, `\uFEFF${text}\r\n`])));
      },
    );
  }
});

describe("entrypoints", () => {
  test.each([
    `exports.handler = ${OK}`,
    `export const Handler = ${OK}`,
    `export const main = ${OK}`,
    'export default { text: "ok", handler() { return this.text } }',
    `exports.__esModule = true; exports.default = ${OK}`,
    `module.exports = Object.fromEntries([["handler", ${OK}]])`,
  ])("the handler is found in: %s", (source) => expectOk({ "index.js": source }));

  test.each([
    ["api.run", "api.cjs"],
    ["api.cjs.run", "api.cjs"],
    ["api", "api.js"],
    ["./src/api.js", "src/api.js"],
    ["src/api.run", "src/api/index.js"],
    ["api.v2", "api.v2.js"],
    ["api.v2.run", "api.v2.js"],
    ["run", "index.js"],
  ])("%s is in %s", (entrypoint, path) => {
    const name = entrypoint.endsWith("run") ? "run" : "handler";
    return expectOk(
      { "other.js": "", [path]: `exports.main = () => "no"; exports.${name} = ${OK}` },
      entrypoint,
    );
  });
});

describe("code that does not load", () => {
  const broken = "export const a = 1;\n\nconst = 2;";
  const syntax = { kind: "syntax", message: "SyntaxError: Unexpected token '='" } as const;
  const add = (name: string) => `Add "${name}" to the dependencies in package.json`;

  test.each<[string, Tree, LoadError]>([
    ["CommonJS syntax", { "index.js": "\nconst = 2;" }, { ...syntax, file: "index.js", line: 2 }],
    ["ESM syntax", { "index.js": broken }, { ...syntax, file: "index.js", line: 3 }],
    [
      "syntax in an imported file",
      {
        "index.mjs": 'import "./lib/b.mjs";',
        "a.mjs": "(",
        "lib/b.mjs": `\uFEFF${broken.replaceAll("\n", "\r\n")}`,
      },
      { ...syntax, file: "lib/b.mjs", line: 3 },
    ],
    [
      "syntax in a required file",
      { "index.js": 'require("./b.js")', "b.js": "\nconst = 2;" },
      { ...syntax, file: "b.js", line: 2 },
    ],
    [
      "an import of nothing",
      { "index.mjs": '\nimport { b } from "./b.mjs";', "b.mjs": "" },
      { kind: "syntax", message: "export named 'b'", file: "index.mjs", line: 2 },
    ],
    [
      "a missing required package",
      { "index.js": '\nrequire("@acme/db/pool")' },
      { kind: "dependency", message: add("@acme/db"), file: "index.js", line: 2 },
    ],
    [
      "a missing imported package",
      { "index.mjs": '// pad\nimport pad from "pad/left.js";' },
      { kind: "dependency", message: add("pad"), file: "index.mjs", line: 2 },
    ],
    [
      "a missing file",
      { "index.mjs": 'import "./lib/gone.js";' },
      { kind: "dependency", message: 'the file "lib/gone.js"', file: "index.mjs", line: 1 },
    ],
    [
      "an error inside a package",
      { "index.js": '\nrequire("db")', "node_modules/db/index.js": 'throw new TypeError("no host")' },
      { kind: "exception", message: "TypeError: no host", file: "index.js", line: 2 },
    ],
    [
      "bad data, which is no syntax error",
      { "index.mjs": '\nJSON.parse("{")' },
      { kind: "exception", message: "JSON", file: "index.mjs", line: 2 },
    ],
    [
      "an exit",
      { "index.js": "process.exit(3)" },
      { kind: "exception", message: "process.exit(3)", file: "index.js", line: 1 },
    ],
    ["a thrown null", { "index.mjs": "throw null" }, { kind: "exception", message: "threw null" }],
    [
      "no handler",
      { "index.js": "exports.run = () => {}; exports.handler = 1" },
      { kind: "entrypoint", message: "handler (not a function), run" },
    ],
  ])("%s is told to the probe alone", async (_, tree, expected) => {
    const { probe, reply, stderr } = await drive(tree);
    expect(probe.error).toEqual({ ...expected, message: expect.stringContaining(expected.message) });
    expect(stderr).toContain(expected.message);
    expect(reply).toMatchObject(BARE_FAILURE);
  });

  test.each([
    ["index.go", 'index.js exports no function named "go". It exports: a default function.'],
    ["app.go", 'The entrypoint "app.go" matches no file. The scripts are: index.js.'],
    ["index.toString", 'index.js exports no function named "toString". It exports: a default function.'],
  ])("the entrypoint %s is explained", async (entrypoint, message) => {
    const { probe } = await drive(
      { "index.js": `module.exports = ${OK}`, "node_modules/a.js": "" },
      { entrypoint },
    );
    expect(probe.error).toEqual({ kind: "entrypoint", message });
  });
});

test("a load that runs out of memory names the setting", async () => {
  const { probe } = await drive({ "index.js": "\nnew ArrayBuffer(2 ** 50)" });
  expect(probe.error).toMatchObject({ message: expect.stringMatching(/out of memory.*memory_mb/), line: 2 });
});

describe("TypeScript", () => {
  async function compiled(source: string) {
    const outdir = scratchDirectory();
    const tree = { "src/index.ts": `type A = 1;\ninterface B {}\n${source}` };
    const root = scratchDirectory(tree);
    const entrypoints = [join(root, "src/index.ts")];
    const { outputs } = await Bun.build({ entrypoints, outdir, sourcemap: "linked", packages: "external" });
    const [code = "", map = ""] = await Promise.all(outputs.map((output) => output.text()));
    const report: BuildReport = { format: 1, warnings: [], compiled: { "src/index.ts": "out/index.mjs" } };
    const built = {
      "out/index.mjs": code,
      "out/index.js.map": JSON.stringify({ ...JSON.parse(map), sources: ["../src/index.ts"] }),
      "sless_adapter.d/report.json": JSON.stringify(report),
    };
    return serve(tree, { built });
  }

  test("a stack names the source file and its line", async () => {
    await using served = await compiled('export default (): void => {\nthrow new Error("thrown") }');
    expect((await served.call()).status).toBe(500);
    await eventually(() => expect(served.log()).toContain("src/index.ts:4"));
  });

  test.each(['throw new Error("early" as string)', 'import "gone"'])(
    "so does the load error of %s",
    async (source) => {
      await using served = await compiled(source);
      expect((await served.probe()).error).toMatchObject({ file: "src/index.ts", line: 3 });
    },
  );
});
