import { expect, test } from "bun:test";
import { bundleOfTree } from "#test/server.ts";
import { cacheOrderOf } from "./build-cache.ts";
import { requireLanguage } from "./index.ts";

const json = JSON.stringify;
const SCOPE = { owner: "n/f", runtime: "1" };

function planOf(runtime, tree, { command, scope = SCOPE } = {}) {
  const { buildScript } = requireLanguage({ runtime });
  const { inputs } = buildScript.plan(bundleOfTree(tree), { entrypoint: "index.js", command });
  return { ...cacheOrderOf(scope, buildScript.files, inputs), onlyFills: inputs?.onlyFills };
}

const node = (fields = {}) => ({
  "index.js": "",
  "package.json": json({ dependencies: { a: "1" }, ...fields }),
});
const requirements = (text) => ({ "main.py": "", "requirements.txt": text });
const pyproject = (rest, dependency = "a") => ({
  "main.py": "",
  "pyproject.toml": `[project]\nname = "app"\ndependencies = [${json(dependency)}]\n${rest}`,
});
const COMMIT = "0123456789".repeat(4);

test.each([
  ...["package-lock.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml"],
  ...[
    ".pnpmfile.cjs",
    ".yarn/plugins/p.cjs",
    "patches/a.patch",
    "patches/a",
    "fixes/a.diff",
    "node_modules/a/index.js",
    "lib/package.json",
  ],
])("%s decides a Node install", (path) => {
  const [one, other] = ["{}", "{ }"].map((text) => planOf("nodejs", { ...node(), [path]: text }).keys[0]);
  expect(new Set([one, other, planOf("nodejs", node()).keys[0], undefined]).size).toBe(4);
});

test("code decides no install, and other files only one in which a dependency has a script", () => {
  const { keys } = planOf("nodejs", node());
  expect(planOf("nodejs", { ...node(), "index.js": "1", "lib/new.mjs": "" }).keys).toEqual(keys);
  for (const path of ["prisma/schema.prisma", "prisma.config.ts"]) {
    const [narrow, wide] = planOf("nodejs", { ...node(), [path]: "" }).keys;
    expect([narrow === keys[0], wide === keys[1]]).toEqual([true, false]);
  }
});

test.each([{ owner: "n/g" }, { owner: "m/f" }, { runtime: "2" }, { variables: "r" }])(
  "nothing is shared with a build that differs in %j",
  (change) => {
    const [own, other] = [SCOPE, { ...SCOPE, ...change }].map((scope) => planOf("nodejs", node(), { scope }));
    expect(new Set([...own.keys, ...other.keys]).size).toBe(4);
    expect(own.folder === other.folder).toBe(!change.owner);
  },
);

test.each([
  ...["preinstall", "install", "postinstall", "prepare"].map((name) => [
    "nodejs",
    node({ scripts: { [name]: "x" } }),
  ]),
  ...[
    "file:lib",
    "link:../x",
    "portal:x",
    "./lib",
    "lib-1.0.0.tgz",
    "vendor/libs/lib",
    "..",
    "owner/repo",
    "github:o/r#main",
    "ssh://git@x.test/o/r.git#main",
    "git@x.test:r.git",
    "patch:b@github%3Ao/r%23main#fix.patch",
    "https://x.test/a.tgz",
  ].map((range) => ["nodejs", node({ devDependencies: { b: range } })]),
  ["nodejs", node({ overrides: { a: { b: "file:b.tgz" } } })],
  ["nodejs", node({ dependenciesMeta: { a: { injected: true } } })],
  ["nodejs", { ...node(), "binding.gyp": "" }],
  ...["o/r#next", "o/r", "o/r#ma"].map((range) => [
    "nodejs",
    { ...node({ devDependencies: { b: range } }), "yarn.lock": "b@o/r#main:\n" },
  ]),
  ...["catalog:\n  b: https://x.test/b", "overrides:\n  b: 'github:o/r#main'", "catalog: { b: o/r }"].map(
    (text) => ["nodejs", { ...node(), "pnpm-workspace.yaml": text }],
  ),
  [
    "nodejs",
    {
      ...node({ devDependencies: { b: "https://x.test/b" } }),
      "pnpm-lock.yaml": "specifier: https://x.test/b\nresolution: {tarball: https://x.test/b}\n",
    },
  ],
  ["nodejs", { ...node(), ".pnpmfile.cjs": 'module.exports = require("./hooks.js");' }],
  ...["file:b", "./vendor/b", "vendor/b.tgz"].map((range) => [
    "nodejs",
    { ...node(), "pnpm-workspace.yaml": `overrides:\n  b: ${range}` },
  ]),
  ["nodejs", { ...node(), "member/package.json": json({ scripts: { prepare: "tsc" } }) }],
  ...[
    "-e .",
    ".",
    "./lib",
    "a-1-py3-none-any.whl",
    "a @ file:///x",
    "git+https://x.test/a@main",
    "-f wheels\na",
    `-f \${WHEELS}`,
    "--extra-index-url ./simple",
    "-i https://x.test/simple -f wheels",
    "--prefer-binary --find-links ./wheels",
    `-r${"=".repeat(200_000)} a b`,
  ].map((line) => ["python", requirements(`b\n${line}`)]),
  ["python", requirements("-r https://x.test/more.txt")],
  ["python", { ...requirements("-r more/base.txt"), "more/base.txt": "-e ../lib" }],
  ["python", pyproject('[tool.uv.sources]\na = { path = "lib" }')],
  ["python", pyproject('[tool.uv.sources]\na = { git = "https://x.test/a" }')],
  ["python", pyproject('[tool.uv.workspace]\nmembers = ["*"]')],
  ["python", pyproject('[tool.poetry.dependencies]\nb = { path = "lib" }')],
  ["python", pyproject('[tool.poetry.group.main.dependencies]\nb = { path = "lib" }')],
  ["python", pyproject('[tool.uv]\noverride-dependencies = ["a @ git+https://x.test/a@main"]')],
  ["python", pyproject('dynamic = ["dependencies"]')],
  ["python", pyproject("", "a @ git+https://x.test/a")],
])("an install that may read the code, or follow a branch, runs at every build: %s %j", (runtime, tree) => {
  expect(planOf(runtime, tree).keys).toEqual([]);
});

test.each([
  [
    "nodejs",
    node({ devDependencies: { "@s/b": "npm:@s/c@^1", c: ">=1 <2 || ~3.1" }, scripts: { start: "x" } }),
  ],
  [
    "nodejs",
    { ...node({ devDependencies: { b: "o/r#next" } }), "package-lock.json": '{"b": "github:o/r#next"}' },
  ],
  ...[
    `github:o/r#${COMMIT}`,
    "workspace:*",
    "catalog:",
    "jsr:@s/b@1",
    "patch:b@npm%3A1#fix.patch",
    "git-tag",
  ].map((range) => ["nodejs", node({ devDependencies: { b: range } })]),
  [
    "nodejs",
    {
      ...node({ overrides: { b: "git+https://x.test/r.git" } }),
      "package-lock.json": `{"resolved": "git+https://x.test/r.git#${COMMIT}"}`,
    },
  ],
  ...[
    { "pnpm-lock.yaml": `specifier: o/r#next\nresolution: {tarball: https://x.test/o/r/tar.gz/${COMMIT}}` },
    { "yarn.lock": "b@o/r#next:\n" },
    { "yarn.lock": '"b@github:o/r#next":\r\n' },
    { "pnpm-lock.yaml": "b:\n  specifier: o/r#next\n" },
  ].map((lock) => ["nodejs", { ...node({ devDependencies: { b: "o/r#next" } }), ...lock }]),
  [
    "python",
    requirements(
      `-i https://x.test/simple\r\nb[c]>=1 ; os_name == "a/b" # ./d\r\nc==1 \\\r\n --hash=sha256:0`,
    ),
  ],
  ["python", requirements(`b @ git+https://x.test/b@${COMMIT}`)],
  ["python", pyproject('[tool.hatch.version]\npath = "x.py"')],
  ["python", { ...pyproject('[tool.uv.sources]\na = { git = "https://x.test/a" }'), "uv.lock": "" }],
])("an install is the whole build, and can be reused: %s %j", (runtime, tree) => {
  expect(planOf(runtime, tree)).toMatchObject({
    keys: expect.arrayContaining([expect.any(String)]),
    onlyFills: expect.any(Array),
  });
  expect(planOf(runtime, tree, { command: "make" }).onlyFills).toBeUndefined();
});

test("pnpm's catalog needs a lock file only for a branch or a URL", () => {
  const planWith = (range, lock = {}) =>
    planOf("nodejs", {
      ...node(),
      "pnpm-workspace.yaml": `packages:\n  - apps/web\ncatalog:\n  b: ${range}\n`,
      ...lock,
    });
  const reusable = { keys: [expect.any(String), expect.any(String)] };
  expect(planWith("^1")).toMatchObject({ ...reusable, needsLock: false });
  expect(planWith("o/r", { "pnpm-lock.yaml": "specifier: o/r\n" })).toMatchObject({
    ...reusable,
    needsLock: true,
  });
});

test("the files that requirements.txt includes decide too, at any depth", () => {
  const keyWith = (pin, code) =>
    planOf("python", {
      ...requirements("-r more/base.txt"),
      "more/base.txt": "a\n--constraint=../pins.lock\n-r base.txt",
      "pins.lock": pin,
      "main.py": code,
    }).keys[0];
  expect(keyWith("a==1", "")).toBe(keyWith("a==1", "1"));
  expect(keyWith("a==1", "")).not.toBe(keyWith("a==2", ""));
});
