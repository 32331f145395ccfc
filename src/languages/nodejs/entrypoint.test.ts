import { expect, test } from "bun:test";
import { bundleOf } from "#bundle/index.ts";
import { buildScript } from "./build.ts";
import { entrypointOf, sourceFile } from "./entrypoint.ts";

type Files = Record<string, string | object>;

const HANDLER = 'module.exports = () => "ok";';
const APP = "var app = express();\nmodule.exports = app;";

function code(files: Files) {
  const text = (content: string | object) =>
    typeof content === "string" ? content : JSON.stringify(content);
  return bundleOf(
    Object.entries(files).map(([path, content]) => ({
      path,
      content: Buffer.from(text(content)),
      executable: false,
    })),
  );
}

const starting = (start: string, scripts = {}) => ({ "package.json": { scripts: { start, ...scripts } } });

test.each<[Files, string]>([
  [{ "index.ts": "", "types.d.ts": "" }, "index.ts"],
  [{ "api.mts": "", "types.d.ts": "" }, "api.mts"],
  [{ "server.js": "", "db.js": "" }, "server.js"],
  [{ "app.tsx": "", "db.ts": "" }, "app.tsx"],
  [
    { "src/index.cts": "", "src/db.ts": "", "eslint.config.js": "export default defineConfig([])" },
    "src/index.cts",
  ],
  [{ "index.ts": "", "util.js": "exports.add = () => {}" }, "index.ts"],
  [{ "index.ts": "", "package.json": { main: "index.js", scripts: { build: "tsc" } } }, "index.ts"],
  [{ "a.ts": "", "b.ts": "", "package.json": { main: "b.ts" } }, "b.ts"],
  [
    { "a.js": "", "b.js": "", "package.json": { exports: { ".": { types: "./a.d.ts", import: "./b.js" } } } },
    "b.js",
  ],
  [{ "app.js": APP, "bin/www": "", ...starting("node ./bin/www") }, "bin/www"],
  [{ "index.js": APP, "run.js": "", ...starting("A=1 node -r dotenv/config --no-warnings 'run'") }, "run.js"],
  [{ "a.js": "", "b.js": "", ...starting("node a.js && npm run serve", { serve: "nodemon b.js" }) }, "b.js"],
  [{ "a.ts": "", "b.ts": "", ...starting("tsx watch b.ts") }, "b.ts"],
  [{ "a.js": "", "b.js": "", ...starting("fastify start -l info b.js") }, "b.js"],
  [{ "src/app.ts": "", "src/b.ts": "", ...starting("tsc && node dist/b.js") }, "src/b.ts"],
  [{ "index.js": "", "a.js": "", ...starting("npm start") }, "index.js"],
  [{ "index.js": "", "a.js": "", ...starting("node ../a.js") }, "index.js"],
])("%j starts at %s", (files, entrypoint) => {
  expect(entrypointOf(code(files))).toBe(entrypoint);
  expect(sourceFile(undefined, code(files))).toBe(entrypoint);
});

test.each([
  "node apps/api/run.js",
  "cd apps/api && npm start",
  "npm start --workspace=apps/api",
  "pnpm --filter @shop/api run start",
  "yarn workspace @shop/api start",
])("a workspace that starts with %s starts at its member's file", (start) => {
  const member = { name: "@shop/api", scripts: { start: "node run.js" } };
  const files = { "apps/api/package.json": member, "apps/api/run.js": "", "lib/index.js": "" };
  expect(entrypointOf(code({ ...files, ...starting(start) }))).toBe("apps/api/run.js");
});

test("a NestJS project starts at what its own build writes", () => {
  const scripts = starting("nest start", { build: "nest build", "start:prod": "node dist/main" });
  expect(entrypointOf(code({ "src/main.ts": "", ...scripts }))).toBe("dist/main.js");
});

test("a file that the build has yet to write is the entrypoint, and its source is what is shown", () => {
  const template = code({ "src/index.ts": "", ...starting("node dist/index.js", { build: "tsc" }) });
  expect(entrypointOf(template)).toBe("dist/index.js");
  expect(sourceFile(undefined, template)).toBe("src/index.ts");
  expect(sourceFile("dist/index.handler", template)).toBe("src/index.ts");
});

test("a build script of another name counts if the start script runs it first", () => {
  const scripts = starting("npm run build:ts && fastify start -l info dist/app.js", { "build:ts": "tsc" });
  const generated = code({ "src/app.ts": "", ...scripts });
  expect(entrypointOf(generated)).toBe("dist/app.js");
  expect(buildScript.plan(generated, { entrypoint: "dist/app.js" }).order).toMatchObject({
    scriptName: "build:ts",
  });
});

test.each([
  HANDLER,
  "const app = async () => 1;\nexport default app;",
  "exports.handler = run",
  "module.exports = { other, main }",
  "export { run as handler }",
  'export * from "./lib.js"',
  'module.exports = require("./lib")',
  'Object.defineProperty(exports, "handler", { get })',
  "const app = express();\nexports.handler = wrap(app)",
])("a file that says %j comes before TypeScript and the start script", (source) => {
  const files = { "run.js": source, "index.ts": "", "dev/server.js": "", ...starting("node dev/server.js") };
  expect(entrypointOf(code(files))).toBe("run.js");
});

test("a bare word may name an export of a TypeScript file", () => {
  expect(entrypointOf(code({ "index.ts": "export const run = 1" }), "run")).toBe("index.ts.run");
  expect(sourceFile("index.run", code({ "index.ts": "" }))).toBe("index.ts");
});
