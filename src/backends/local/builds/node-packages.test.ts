import { expect, test } from "bun:test";

import { deploys, json, npmPackage, privateServer } from "./deploys.suite.ts";
import { lockFiles } from "./node-locks.suite.ts";

const { deploy, placesHolding } = deploys("nodejs");

const VERSION_OF_MS = { "index.js": 'module.exports = () => require("ms/package.json").version;' };
const manifest = (fields: object = {}) => ({
  "package.json": json({ name: "app", dependencies: { ms: "^2.0.0" }, ...fields }),
});

test.concurrent.each(Object.entries(lockFiles))("the lock file of %s is honoured", async (manager, lock) => {
  const deployed = await deploy(`lock-${manager}`, { ...VERSION_OF_MS, ...manifest(), ...lock });
  expect(deployed).toMatchObject({ text: "2.0.0", warnings: [] });
});

test.concurrent.each(Object.entries(lockFiles))(
  "a lock file of %s that is out of step is named",
  async (manager, lock) => {
    const tree = { ...VERSION_OF_MS, ...manifest({ dependencies: { ms: "2.1.2" } }), ...lock };
    expect(await deploy(`stale-${manager}`, tree)).toMatchObject({
      text: "2.1.2",
      warnings: [expect.stringContaining(`${Object.keys(lock)[0]} does not match package.json`)],
    });
  },
);

const workspace = (range: string, top: object) => ({
  "package.json": json({ name: "top", private: true, dependencies: { a: range, b: range }, ...top }),
  "settings.json": '"shared"',
  "index.js": `const a = require("a");
    module.exports = async () => [a.ms, (await import("b")).ms, a.b() === a, require("./packages/a") === a, a.settings].join();`,
  "packages/a/package.json": json({ name: "a", version: "1.0.0", dependencies: { b: range, ms: "2.0.0" } }),
  "packages/a/index.js": `exports.ms = require("ms/package.json").version;
    exports.settings = require("../../settings.json");
    const b = require("b");
    exports.b = () => b.a;`,
  "packages/b/package.json": json({ name: "b", version: "1.0.0", dependencies: { a: range, ms: "2.1.2" } }),
  "packages/b/index.js": 'exports.ms = require("ms/package.json").version; exports.a = require("a");',
});
const members = { workspaces: ["packages/*"] };
const pnpmMembers = { "pnpm-workspace.yaml": "packages:\n  - packages/*\n" };

test.concurrent.each([
  ["npm", workspace("*", members)],
  ["yarn", workspace("*", { ...members, packageManager: "yarn@1.22.19" })],
  ["berry", workspace("workspace:*", members)],
  ["pnpm", { ...workspace("workspace:*", {}), ...pnpmMembers }],
])(
  "members of a workspace of %s keep their versions and their place, even in a cycle",
  async (name, tree) => {
    expect(await deploy(`workspace-${name}`, tree)).toMatchObject({
      text: "2.0.0,2.1.2,true,true,shared",
      warnings: [],
    });
  },
);

test.concurrent("members that are ES modules may import each other", async () => {
  const member = (name: string, other: string) => ({
    [`packages/${name}/package.json`]: json({ name, version: "1.0.0", type: "module", exports: "./main.js" }),
    [`packages/${name}/main.js`]: `import other from "${other}";\nexport default { name: "${name}", other: () => other.name };`,
  });
  const tree = {
    "package.json": json(members),
    "index.mjs":
      'import a from "./packages/a/main.js"; import b from "b"; export default () => a.other() + b.other();',
    ...member("a", "b"),
    ...member("b", "a"),
  };
  expect((await deploy("modules", tree)).text).toBe("ba");
});

test.concurrent("dev dependencies are there for prepare, and as the function runs", async () => {
  const fields = {
    dependencies: {},
    devDependencies: { husky: "9.1.7", ms: "2.0.0" },
    scripts: { prepare: "husky" },
  };
  const buildEnv = { NODE_ENV: "production" };
  expect((await deploy("husky", { ...VERSION_OF_MS, ...manifest(fields) }, { buildEnv })).text).toBe("2.0.0");
});

test.concurrent("a locked dev dependency that cannot be fetched is left out, with a warning", async () => {
  const fields = { dependencies: { ms: "2.0.0" }, devDependencies: { tools: "file:../tools-1.0.0.tgz" } };
  const packages = {
    "": fields,
    "node_modules/ms": { version: "2.0.0" },
    "node_modules/tools": { version: "1.0.0", resolved: "file:../tools-1.0.0.tgz", dev: true },
  };
  const lock = { "package-lock.json": json({ name: "app", lockfileVersion: 3, packages }) };
  expect(await deploy("private-dev", { ...VERSION_OF_MS, ...manifest(fields), ...lock })).toMatchObject({
    text: "2.0.0",
    warnings: [expect.stringContaining("Dev dependencies were left out")],
  });
});

test.concurrent("a variable that .npmrc uses and nobody set does not stop Yarn", async () => {
  const tree = {
    ...VERSION_OF_MS,
    ...manifest({ dependencies: { ms: "2.0.0" }, packageManager: "yarn@1.22.22" }),
    ".npmrc": `//npm.example.com/:_authToken=\${NPM_TOKEN}\n`,
  };
  expect(await deploy("unset-token", tree)).toMatchObject({
    text: "2.0.0",
    warnings: [expect.stringContaining("NPM_TOKEN")],
  });
});

test.concurrent("an uploaded node_modules keeps its own packages, and its programs run", async () => {
  const program = '#!/usr/bin/env node\nrequire("fs").writeFileSync("made.txt", require("./word"));';
  const tree = {
    ...manifest({ dependencies: { "only-vendored-here": "1.0.0" } }),
    "index.js": 'module.exports = () => require("fs").readFileSync(__dirname + "/made.txt", "utf8");',
    "node_modules/only-vendored-here/package.json": json({
      name: "only-vendored-here",
      version: "1.0.0",
      bin: { make: "cli.js" },
    }),
    "node_modules/only-vendored-here/cli.js": program,
    "node_modules/only-vendored-here/word.js": 'module.exports = "made";',
    "node_modules/.bin/make": program,
  };
  expect((await deploy("vendored", tree, { buildCommand: "make" })).text).toBe("made");
});

test.concurrent("a range of Node that is not met is named, with no build for it", async () => {
  const engines = (node: string) => ({
    "index.js": 'module.exports = () => "up";',
    "package.json": json({ engines: { node } }),
  });
  expect(await deploy("engines", engines("<=16"))).toMatchObject({
    wasBuilt: false,
    warnings: [expect.stringContaining("engines.node in package.json asks for Node <=16")],
  });
  expect((await deploy("engines", engines(">=18.1"))).warnings).toEqual([]);
});

test.concurrent("an uploaded node_modules stands in where the project's manager cannot install", async () => {
  using closed = privateServer("nobody", () => ({}));
  const tree = {
    ...manifest({ packageManager: "yarn@1.22.22", dependencies: { "@acme/word": "1.0.0" } }),
    ".npmrc": `@acme:registry=${closed.url}\n`,
    "index.js": 'module.exports = () => require("@acme/word");',
    "node_modules/@acme/word/package.json": json({ name: "@acme/word", version: "1.0.0" }),
    "node_modules/@acme/word/index.js": 'module.exports = "uploaded";',
  };
  expect(await deploy("stand-in", tree)).toMatchObject({
    text: "uploaded",
    warnings: [expect.stringContaining("npm completed the uploaded node_modules")],
  });
});

test.concurrent("a lock file that names the public registry installs from the mirror", async () => {
  const { answers, integrity } = npmPackage("ms", "mirrored");
  using informer = privateServer(null, (url) => answers(url, "npm/"));
  for (const manager of ["npm", "yarn"]) {
    const [[name, text]] = Object.entries(lockFiles[manager]);
    const lock = text.replace(/sha512-[^"\n]+/, integrity).replace(/ms-2\.0\.0\.tgz(#\w+)?/, "p.tgz");
    const tree = { ...manifest(), [name]: lock, "index.js": 'module.exports = () => require("ms");' };
    const buildEnv = { NPM_CONFIG_REGISTRY: `${informer.url}npm/` };
    expect((await deploy(`mirror-${manager}`, tree, { buildEnv })).text).toBe("mirrored");
  }
});

const TOKEN = "npm_s3cret/t0ken";

test.concurrent.each(["", "yarn@1.22.22", "pnpm@10.34.10", "pnpm@12.30.1"])(
  "the package manager %p signs in to a private registry with a variable, which is then nowhere",
  async (packageManager) => {
    using registry = privateServer(`Bearer ${TOKEN}`, npmPackage("@acme/word", "private").answers);
    const tree = {
      ...manifest({ packageManager, dependencies: { "@acme/word": "1.0.0" } }),
      ".npmrc": `registry=${registry.url}\n//${registry.url.host}/:_authToken=\${NPM_TOKEN}\n`,
      "index.js": 'module.exports = () => require("@acme/word") + process.env.NPM_TOKEN;',
    };
    const settings = { buildEnv: { NPM_TOKEN: TOKEN }, buildCommand: 'echo "token $NPM_TOKEN"' };
    const { text, pkg, warnings } = await deploy(
      `private${packageManager.replace(/\W/g, "")}`,
      tree,
      settings,
    );
    expect([text, warnings]).toEqual(["privateundefined", []]);
    expect(pkg.status.buildlog).toContain("token ***");
    expect(await placesHolding(pkg, TOKEN)).toEqual([]);
  },
);
