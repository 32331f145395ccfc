import { expect, test } from "bun:test";
import { deploys, json } from "./deploys.suite.ts";

const { deploy } = deploys("nodejs");

const project = {
  "tsconfig.json": `{
    // As tsc --init writes it, with comments.
    "compilerOptions": { "paths": { "@/*": ["./src/*"] }, "experimentalDecorators": true, "jsx": "react", "jsxFactory": "h", },
  }`,
  "src/index.ts": `import { readFileSync } from "node:fs";
    import type { Missing } from "./no-such-file";
    import page from "./page";
    import { Color, Named } from "@/lib";
    import stale from "./stale.js";
    import helper from "./helper";
    import data, { word } from "./data.json";
    export default async function handler(): Promise<string> {
      const plugin = "one";
      const loaded = await import(\`./plugins/\${plugin}.js\`);
      const text = readFileSync(__dirname + "/text.txt", "utf8");
      const { where } = require("./old");
      return [page, Color.Green, new Named().tag, stale, helper, word, data.word, loaded.name, text, where, new Error().stack.match(/index\\.\\w+:\\d+/)].join();
    }`,
  "src/page.tsx": "const h = (tag: string) => tag; export default <main />;",
  "src/lib/index.ts": `export enum Color { Red, Green }
    const tagged = (target: any) => { target.prototype.tag = target.name; };
    @tagged export class Named {}`,
  "src/stale.ts": 'export default "fresh";',
  "src/stale.js": 'exports.default = "stale";',
  "src/helper.js": 'import { Color } from "./lib"; export default Color[0];',
  "src/old.cts": 'export = { where: require("path").basename(__dirname) };',
  "src/plugins/one.ts": 'export const name: string = "plugin";',
  "src/data.json": '{ "word": "json" }',
  "src/text.txt": "text",
};

test.concurrent.each(["commonjs", "module"])("TypeScript runs with no set-up, as %s", async (type) => {
  expect(await deploy(type, { ...project, "package.json": json({ type }) })).toMatchObject({
    text: "main,1,Named,fresh,Red,json,json,plugin,text,src,index.ts:13",
    warnings: [],
  });
});

test.concurrent("top-level await needs no package.json", async () => {
  const tree = {
    "index.ts":
      'import late from "./late"; import early from "./early.ts"; export default () => early + late;',
    "early.ts": 'export default "up ";',
    "late.ts": "export default await Promise.resolve(new URL(import.meta.url).protocol as string);",
  };
  expect((await deploy("await", tree)).text).toBe("up file:");
});

test.concurrent("a syntax error names the file and the line, and fails only a file that is imported", async () => {
  const tree = {
    "index.ts": 'import "./lib/a"; export default () => "up";',
    "lib/a.ts": "\n\nconst x: = 1;",
  };
  await expect(deploy("syntax", tree)).rejects.toThrow("lib/a.ts, line 3: Unexpected");
  expect(await deploy("syntax", { ...tree, "index.ts": 'export default () => "up";' })).toMatchObject({
    text: "up",
    warnings: [expect.stringContaining("lib/a.ts, line 3")],
  });
});

test.concurrent.each([
  ["index.ts", 'import { word } from "shared"; export default () => word;'],
  ["index.js", 'module.exports = () => require("shared").word;'],
])("%s imports a member whose main is TypeScript", async (entry, text) => {
  const tree = {
    "package.json": json({ workspaces: ["shared"], dependencies: { shared: "*" } }),
    [entry]: text,
    "shared/package.json": json({ name: "shared", version: "1.0.0", main: "src/index.ts" }),
    "shared/src/index.ts": 'export const word: string = "shared";',
  };
  expect((await deploy(`member-${entry.slice(-2)}`, tree)).text).toBe("shared");
});

const scripted = (main: string) => ({
  "package.json": json({ main, scripts: { build: "mkdir -p dist && cp source.js dist/index.js" } }),
  "source.js": 'module.exports = () => "fresh";',
  "dist/index.js": 'module.exports = () => "stale";',
});

test.concurrent("a stale dist/ is built afresh, unless the build command is empty", async () => {
  expect(await deploy("dist", scripted("dist/index.js"))).toMatchObject({ text: "fresh", warnings: [] });
  expect(await deploy("dist", scripted("dist/index.js"), { buildCommand: "" })).toMatchObject({
    text: "stale",
    wasBuilt: false,
    warnings: [],
  });
});

test.concurrent("a build script that is not run is named, and JavaScript alone needs no build", async () => {
  expect(await deploy("unbuilt", scripted("source.js"))).toMatchObject({
    wasBuilt: false,
    warnings: [expect.stringContaining("The build script of package.json was not run")],
  });
});
