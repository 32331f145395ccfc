// An edit installs nothing again, and a change of what decides the install is never served stale.

import { afterAll, expect, setSystemTime, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { writeZip } from "#bundle/index.ts";
import { CACHE_LIFETIME_MS } from "#languages/build-order.ts";
import { sha256Hex } from "#support/sha256.ts";
import { eventually } from "#test/eventually.ts";
import { bundleOfTree } from "#test/server.ts";
import { deploys, json, npmPackage, privateServer } from "./deploys.suite.ts";

const { deploy, deployer, bench } = deploys("nodejs");

/** With this many, the engine keeps the dependencies apart from the code. */
const MANY_FILES = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`lib/${index}.js`, ""]));
const packages = [
  npmPackage("plain", "plain", undefined, MANY_FILES),
  npmPackage("other", "other", undefined, MANY_FILES),
  npmPackage("counted", "", undefined, MANY_FILES),
  npmPackage("generator", "", { postinstall: 'cp "$INIT_CWD/schema.json" index.json && rm index.js' }),
];
const wheelOf = (word) =>
  writeZip(
    bundleOfTree({
      "tool.py": `WORD = "${word}"\ndef main():\n    print(WORD)\n`,
      "tool-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tool\nVersion: 1\n",
      "tool-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
      "tool-1.dist-info/RECORD": "",
    }).files,
  );
const [wheel, oldWheel, newWheel] = await Promise.all(["tool", "old", "new"].map(wheelOf));

/** A registry of npm's and of pip's, and a way to deploy that says whether it was asked anything. */
function project(name, settings = {}) {
  let wasAsked = false;
  const registry = privateServer(null, (url) => {
    wasAsked = true;
    return Object.assign({}, ...packages.map(({ answers }) => answers(url)), {
      "/tool/": () =>
        new Response('<a href="/tool-1-py3-none-any.whl">t</a>', {
          headers: { "content-type": "text/html" },
        }),
      "/tool-1-py3-none-any.whl": () => new Response(wheel),
    });
  });
  registries.push(registry);
  const url = registry.url.href;
  async function edit(tree, more = {}) {
    wasAsked = false;
    const forYarn = tree["package.json"]?.includes("yarn@4") && {
      ".yarnrc.yml": `npmRegistryServer: "${url.slice(0, -1)}"\nunsafeHttpWhitelist: ["127.0.0.1"]`,
    };
    const own = { ".npmrc": `registry=${url}`, ...forYarn, ...tree };
    const { text, wasBuilt, warnings } = await deploy(more.name ?? name, own, {
      ...settings,
      ...more.settings,
    });
    return { text, wasBuilt, warnings, installed: wasAsked };
  }
  return { edit, url };
}
const registries = [];
afterAll(() => Promise.all(registries.map((registry) => registry.stop())));

const app = (word, fields = {}, used = "plain") => ({
  "package.json": json({ dependencies: { [used]: "^1.0.0" }, ...fields }),
  "index.js": `module.exports = () => require("${used}") + " ${word}";`,
});

test.concurrent("an edit needs no build, keeps its warnings, and drops the files that went", async () => {
  const { edit } = project("edited");
  const { warnings } = await edit({
    ...app("1"),
    "gone.js": "",
    "package-lock.json": '{"lockfileVersion":3}',
  });
  const listing =
    'module.exports = () => require("plain") + require("fs").existsSync(__dirname + "/gone.js");';
  expect(warnings).toEqual([expect.stringContaining("does not match package.json")]);
  for (const comment of ["", "//"])
    expect(
      await edit({ ...app(""), "index.js": listing + comment, "package-lock.json": '{"lockfileVersion":3}' }),
    ).toEqual({
      text: "plainfalse",
      wasBuilt: false,
      installed: false,
      warnings,
    });
  expect(await edit(app("2", {}, "other"))).toMatchObject({ text: "other 2", installed: true, warnings: [] });
  expect(await edit(app("2", {}, "other"), { name: "neighbour" })).toMatchObject({ installed: true });
});

test.concurrent.each(["npm@10", "yarn@1.22.19", "yarn@4.5.0", "pnpm@9.15.0"])(
  "with %s, a build script runs on the install as it was before the last build changed it",
  async (packageManager) => {
    const { edit } = project(`script-${packageManager.replace(/\W/g, "")}`);
    const build = `echo "module.exports += '+';" >> node_modules/plain/index.js && cp code.js index.js`;
    const source = (word) => {
      const { "index.js": code, ...rest } = app(word, { packageManager, scripts: { build } });
      return { ...rest, "code.js": code };
    };
    const more = { settings: { entrypoint: "index.js" } };
    expect(await edit(source("1"), more)).toMatchObject({ text: "plain+ 1", installed: true });
    expect(await edit(source("2"), more)).toMatchObject({ text: "plain+ 2", installed: false, warnings: [] });
  },
);

test.concurrent("the project's own install script runs at every build", async () => {
  const { edit } = project("own-script");
  const tree = (word) => ({
    ...app("", { scripts: { postinstall: "node setup.js" } }),
    "setup.js": `require("fs").writeFileSync("node_modules/plain/index.js", "module.exports = '${word}'");`,
  });
  for (const word of ["one", "two"]) expect((await edit(tree(word))).text).toBe(`${word} `);
});

test.concurrent("a dependency's install script runs again when a file that it may read changes", async () => {
  const { edit } = project("generated");
  const tree = (schema, word) => ({ ...app(word, {}, "generator"), "schema.json": json(schema) });
  expect(await edit(tree("a", "1"))).toMatchObject({ text: "a 1" });
  expect(await edit(tree("a", "2"))).toMatchObject({ text: "a 2", installed: false });
  expect(await edit(tree("b", "2"))).toMatchObject({ text: "b 2", installed: true });
});

test.concurrent("in Python an edit needs no build, and a command finds the cached packages' programs", async () => {
  const { edit, url } = project("python", { runtime: "python" });
  const tree = (expression, pin = "") => ({
    "requirements.txt": `--index-url ${url}\ntool${pin}`,
    "main.py": `import os, tool\ndef main():\n    return ${expression}\n`,
  });
  expect(await edit(tree("tool.WORD"))).toMatchObject({ text: "tool", installed: true });
  expect(await edit(tree("str(os.path.exists(tool.__cached__))"))).toMatchObject({
    text: "True",
    wasBuilt: false,
  });
  expect(await edit(tree("tool.WORD", "==1"))).toMatchObject({ installed: true });

  const buildCommand = `sed -i 's/"tool/"tool+/' "$VIRTUAL_ENV"/lib/*/site-packages/tool.py && tool > made`;
  const made = (word) => tree(`open("made").read().strip() + tool.WORD + "${word}"`);
  const more = { settings: { buildCommand } };
  expect(await edit(made("1"), more)).toMatchObject({ text: "tool+tool+1", installed: true });
  expect(await edit(made("2"), more)).toMatchObject({ text: "tool+tool+2", installed: false });
});

test.concurrent.each([
  ["PIP_FIND_LINKS", "index/tool", "--no-binary nothing"],
  ["MY_INDEX", "./index", `--index-url \${MY_INDEX}`],
])("a Python build installs afresh if %s names a folder of the project", async (variable, path, option) => {
  const name = variable.toLowerCase().replaceAll("_", "-");
  const { edit, url } = project(name, { runtime: "python", buildEnv: { [variable]: path } });
  const tree = async (word) => ({
    "requirements.txt": `--index-url ${url}none/\n${option}\ntool`,
    "index/tool/index.html": '<a href="tool-1-py3-none-any.whl">t</a>',
    "index/tool/tool-1-py3-none-any.whl": await wheelOf(word),
    "main.py": "import tool\ndef main():\n    return tool.WORD\n",
  });
  for (const word of ["old", "new"]) expect((await edit(await tree(word))).text).toBe(word);
});

/** One URL whose content changes, as a branch does. */
function movingDownload(path, downloads) {
  const state = { word: "old" };
  const server = privateServer(null, () => ({ [`/${path}`]: downloads[state.word] }));
  registries.push(server);
  return Object.assign(state, { url: server.url.href + path });
}

test.concurrent.each([
  ["has", { text: "old 2", installed: false, wasBuilt: false }],
  ["lacks", { text: "new 2", wasBuilt: true }],
])("a Node dependency on a URL is reused only if the lock file pins it: %s", async (state, expected) => {
  const [old, next] = ["old", "new"].map((word) => npmPackage("moving", word));
  const tarballOf = ({ answers }) => answers("")["/moving/-/p.tgz"];
  const download = movingDownload("moving.tgz", { old: tarballOf(old), new: tarballOf(next) });
  const dependencies = { moving: download.url };
  const pin = { version: "1.0.0", resolved: download.url, integrity: old.integrity };
  const packages = { "": { dependencies }, ...(state === "has" && { "node_modules/moving": pin }) };
  const tree = (word) => ({
    ...app(word, { dependencies }, "moving"),
    "package-lock.json": json({ lockfileVersion: 3, packages }),
  });
  const { edit } = project(`moving-${state}`);
  expect((await edit(tree("1"))).text).toBe("old 1");
  download.word = "new";
  expect(await edit(tree("2"))).toMatchObject(expected);
});

const uvLock = (python, pins = "") =>
  `version = 1\nrequires-python = "${python}"\n[[package]]\nname = "app"\nversion = "1"\nsource = { virtual = "." }\n${pins}`;
const uvPins = (url) => `dependencies = [{ name = "tool" }]
metadata = { requires-dist = [{ name = "tool", url = "${url}" }] }
[[package]]
name = "tool"
version = "1"
source = { url = "${url}" }
wheels = [{ url = "${url}", hash = "sha256:${sha256Hex(oldWheel)}" }]`;
const POETRY_LOCK =
  'package = []\n[metadata]\nlock-version = "2.1"\npython-versions = "*"\ncontent-hash = "0"';

test.concurrent.each([
  ["uv-current", ">=3.9", (url) => ({ "uv.lock": uvLock(">=3.9", uvPins(url)) }), "old 2"],
  ["uv-outdated", ">=3.9", () => ({ "uv.lock": uvLock(">=3.9") }), "new 2"],
  [
    "uv-other-url",
    ">=3.9",
    (url) => ({ "uv.lock": uvLock(">=3.9", uvPins(url.replace("/tool", "/a/tool"))) }),
    "new 2",
  ],
  ["uv-other-python", ">=3.39", (url) => ({ "uv.lock": uvLock(">=3.39", uvPins(url)) }), "new 2"],
  ["poetry-outdated", ">=3.9", () => ({ "poetry.lock": POETRY_LOCK }), "new 2"],
])(
  "a Python dependency on a URL is reused only if the lock file pins it: %s",
  async (name, python, lock, text) => {
    const download = movingDownload("tool-1-py3-none-any.whl", {
      old: () => new Response(oldWheel),
      new: () => new Response(newWheel),
    });
    const tree = (word) => ({
      "pyproject.toml": `[project]\nname = "app"\nversion = "1"\nrequires-python = "${python}"\ndependencies = ["tool @ ${download.url}"]`,
      ...lock(download.url),
      "main.py": `import tool\ndef main():\n    return tool.WORD + " ${word}"\n`,
    });
    const { edit } = project(name, { runtime: "python" });
    expect((await edit(tree("1"))).text).toBe("old 1");
    download.word = "new";
    expect((await edit(tree("2"))).text).toBe(text);
  },
);

test("builds that fail leave no install behind", async () => {
  const entries = () => new Set(new Bun.Glob("cache-*/*/*").scanSync(join(bench().dataDirectory, "run")));
  const { edit } = project("failing");
  const before = entries().size;
  await edit(app("1"), { settings: { buildCommand: "true" } });
  await expect(edit(app("1", {}, "other"), { settings: { buildCommand: "false" } })).rejects.toThrow(
    "build_command",
  );
  expect(entries().size).toBeLessThanOrEqual(before);
});

test("unpacked dependencies are whole for each process, and go with the last function that has them", async () => {
  const run = join(bench().dataDirectory, "run");
  const copies = () => [...new Bun.Glob("dependencies-*/**/counted/package.json").scanSync(run)];
  const { edit } = project("lent");
  const counting = (word) => ({
    ...app("", {}, "counted"),
    "index.js": `module.exports = () => require("fs").readdirSync(__dirname + "/node_modules/counted/lib").length + "${word}";`,
  });
  for (const word of "abcde") expect((await edit(counting(word))).text).toBe(`60${word}`);
  await eventually(() => expect(copies().length).toBeOneOf([2, 3]));
  await deployer().remove(bench().key("lent"));
  await eventually(() => expect(copies()).toEqual([]));
});

test("a cache goes with its function, and an install that is a week old is not taken from the live version", async () => {
  const caches = () =>
    readdirSync(join(bench().dataDirectory, "run")).filter((name) => name.startsWith("cache-"));
  const { edit } = project("pruned");
  const before = caches().length;
  await edit(app("1"));
  expect(caches()).toHaveLength(Math.min(before + 1, 10));
  setSystemTime(Date.now() + CACHE_LIFETIME_MS + 1000);
  expect(await edit(app("2")).finally(() => setSystemTime())).toMatchObject({ wasBuilt: true });
  const held = caches().length;
  await deployer().remove(bench().key("pruned"));
  await eventually(() => expect(caches()).toHaveLength(held - 1));
});
