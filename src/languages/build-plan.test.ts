import { describe, expect, test } from "bun:test";
import type { Tree } from "#test/files.ts";
import { bundleOfTree } from "#test/server.ts";
import { nodejs } from "./nodejs/language.ts";
import { python } from "./python/language.ts";

const json = JSON.stringify;

describe("Node", () => {
  const plan = (tree: Tree, entrypoint = "index.js") =>
    nodejs.buildScript.plan(bundleOfTree({ "index.js": "", ...tree }), { entrypoint });
  const manifest = (fields: object = {}) => ({
    "package.json": json({ dependencies: { ms: "2" }, ...fields }),
  });

  test.each([
    [true, "tsc", "dist/index.js", { "dist/index.js": "" }],
    [true, "tsc", "server/main.js", {}],
    [true, "tsc", "index.handler", { "index.ts": "" }],
    [true, "tsc", "js/a.js", { "js/a.js": "", "tsconfig.json": '{"compilerOptions":{"outDir":"./js/"}}' }],
    [false, "tsc", "js/a.js", { "js/a.js": "", "tsconfig.json": '{\n// "outDir": "js"\n}' }],
    [true, "esbuild app.js --bundle --outfile=index.js", "index.js", {}],
    [true, "cat a.js b.js > index.js", "index.js", {}],
    [true, "babel source -d lib", "lib/a.js", { "lib/a.js": "" }],
    [true, "node make.js", "lib/index.js", { "lib/index.js": "", "src/index.js": "" }],
    [true, "node make.js", "index.js", { ".gitignore": "/index.js" }],
    [false, "esbuild index.js --bundle --outfile=public/app.js", "index.js", {}],
    [false, "vite build", "lib/server.js", { "lib/server.js": "" }],
    [false, "tsc", "src/index.ts", { "src/index.ts": "" }],
  ])("whether the build script runs is %p for %p and the entrypoint %s", (runs, build, entrypoint, tree) => {
    const { order, report } = plan({ ...manifest({ scripts: { build } }), ...tree }, entrypoint);
    expect(order.scriptFolder).toBe(runs ? "." : undefined);
    expect(report.warnings).toEqual(runs ? [] : [expect.stringContaining("was not run")]);
  });

  test.each([
    ["npm", { "package-lock.json": "", "yarn.lock": "" }, "yarn.lock was not used: npm installed from"],
    [
      "pnpm",
      { ...manifest({ packageManager: "pnpm@9.1.0" }), "package-lock.json": "" },
      "package-lock.json was not",
    ],
    ["npm", { "bun.lock": "" }, "bun.lock was not used"],
    ["npm", manifest({ packageManager: "bun@1.2.0" }), "asks for the package manager bun"],
    ["npm", { "Yarn.lock": "" }, "Rename it to yarn.lock"],
  ])("%s installs, and what it leaves out is named", (name, tree, warning) => {
    const { order, report } = plan({ ...manifest(), ...tree });
    expect([order.manager.name, report.warnings]).toEqual([name, [expect.stringContaining(warning)]]);
  });

  test.each([
    ["8.15.9", "lockfileVersion: '6.0'", { pnpm: ">=8" }],
    ["^9", "lockfileVersion: '9.0'", { pnpm: "^9" }],
  ])("pnpm %s reads %p", (release, lock, engines) => {
    const { version, usual } = plan({ ...manifest({ engines }), "pnpm-lock.yaml": lock }).order.manager;
    expect(version ?? usual).toBe(release);
  });

  test.each([
    [false, { "package.json": json({ devDependencies: { jest: "30" } }), "test/a.ts": "" }],
    [false, { "Package.json": json({ dependencies: { ms: "2" } }) }],
    [true, { "index.js": 'import "./lib/a.ts";', "lib/a.ts": "" }],
  ])("whether JavaScript needs a build is %p", (isNeeded, tree) => {
    expect(plan(tree).order !== undefined).toBe(isNeeded);
  });
});

describe("Python", () => {
  const plan = (tree: Tree) =>
    python.buildScript.plan(bundleOfTree({ "main.py": "", ...tree }), { entrypoint: "main.py" });
  const project = { "pyproject.toml": '[project]\nname = "a"\ndependencies = ["six"]' };

  test.each([
    [
      "requirements",
      { ...project, "requirements.txt": "six", "uv.lock": "" },
      "from pyproject.toml, uv.lock.",
    ],
    ["uv", { ...project, "uv.lock": "", "poetry.lock": "" }, "from poetry.lock. They came from uv.lock."],
    ["project", { ...project, "pdm.lock": "" }, "from pdm.lock."],
    [undefined, { Pipfile: "", "pyproject.toml": "[tool.ruff]" }, "from Pipfile."],
    [undefined, { "requirements.TXT": "six" }, "Rename it to requirements.txt"],
    [undefined, { "pyproject.toml": "[tool.ruff" }, "pyproject.toml is not valid"],
  ])("dependencies come from %p, and the other files are named", (source, tree, warning) => {
    const { order, report } = plan(tree);
    expect([order?.source, report.warnings]).toEqual([source, [expect.stringContaining(warning)]]);
  });

  test("a project that cannot be read is refused", () => {
    expect(() => plan({ "pyproject.toml": '[project]\ndependencies = ["six"' })).toThrow(
      "pyproject.toml is not valid",
    );
    expect(() => plan({ "pyproject.toml": Buffer.from("\ufeff[project]", "utf16le") })).toThrow(
      "Save it as UTF-8",
    );
  });

  test.each([
    ["^3.10", [">=3.10,==3.*"]],
    ["~3.11.2 || 3.13", [">=3.11.2,==3.11.*", "==3.13.*"]],
    [">= 3.9, <4.0", [">=3.9,<4.0"]],
    ["*", [""]],
  ])("Poetry's python = %p becomes standard specifiers", (range, pythons) => {
    const { order } = plan({ "pyproject.toml": `[tool.poetry.dependencies]\npython = "${range}"` });
    expect(order.project.pythons).toEqual(pythons);
  });
});
