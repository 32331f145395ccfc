import { expect, test } from "bun:test";
import { indexOutageIn } from "#backends/pods/build-failure.ts";
import { writeZip } from "#bundle/index.ts";
import { publicPythonIndex } from "#test/registries.ts";
import { bundleOfTree } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { deploys, privateServer } from "./deploys.suite.ts";

const { deploy, placesHolding } = deploys("python");

const answering = (expression: string, imports = "inflection") => ({
  "main.py": `import os, ${imports}\n\ndef main():\n    return ${expression}\n`,
});
const VERSION = answering("inflection.__version__");
const project = (fields: string) => `[project]\nname = "app"\nversion = "0.1.0"\n${fields}\n`;

const WHEEL = "inflection-0.5.0-py2.py3-none-any.whl";
const HASH = "sha256:88b101b2668a1d81d6d72d4c2018e53bc6c7fc544c987849da1c7f77545c3bc9";

const uv = (python: string, dependencies = '"inflection>=0.4"') => ({
  "pyproject.toml": project(`requires-python = "${python}"\ndependencies = [${dependencies}]`),
  "uv.lock": `version = 1
revision = 3
requires-python = "${python}"

[[package]]
name = "app"
version = "0.1.0"
source = { virtual = "." }
dependencies = [{ name = "inflection" }]

[package.metadata]
requires-dist = [{ name = "inflection", specifier = ">=0.4" }]

[[package]]
name = "inflection"
version = "0.5.0"
source = { registry = "${publicPythonIndex()}" }
wheels = [{ url = "https://files.example/${WHEEL}", hash = "${HASH}" }]
`,
});

const poetry = (python: string, contentHash: string) => ({
  "pyproject.toml": `[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = "${python}"\ninflection = "^0.5.0"\n`,
  "poetry.lock": `[[package]]
name = "inflection"
version = "0.5.0"
description = ""
optional = false
python-versions = ">=3.5"
groups = ["main"]
files = [{file = "${WHEEL}", hash = "${HASH}"}]

[metadata]
lock-version = "2.1"
python-versions = "${python}"
content-hash = "${contentHash}"
`,
});

describeWith(["python3"], "a Python build", () => {
  const unmet = expect.stringContaining("pyproject.toml asks for Python >=3.39");
  const stale = (name: string) => expect.stringContaining(`${name} does not match pyproject.toml`);

  test.concurrent.each([
    ["project", { "pyproject.toml": project('dependencies = ["inflection==0.5.0"]') }, []],
    ["uv", uv(">=3.9"), []],
    ["uv-stale", uv(">=3.9", '"inflection>=0.4", "six"'), [stale("uv.lock")]],
    ["uv-unmet", uv(">=3.39"), [unmet]],
    [
      "poetry-unmet",
      poetry("^3.39", "e95c64570c197c27fab8f2d9a18a37f1520ebf9ec011f50000bd7fae7ed0ab16"),
      [unmet],
    ],
    ["poetry", poetry("^3.9", "f0af9f1886d5a46ce10ac9ab74f9192e60a5c73080fcbb31bbd3a4338041b0c4"), []],
    ["poetry-stale", poetry("^3.39", "0"), [unmet, stale("poetry.lock")]],
  ])("keeps the pin of %s", async (name, tree, warnings) => {
    expect(await deploy(name, { ...VERSION, ...tree })).toMatchObject({ text: "0.5.0", warnings });
  });

  test.concurrent("names the file and the line of a package that does not exist", async () => {
    const tree = {
      ...VERSION,
      "requirements.txt": "inflection\n-r more/base.txt\n",
      "more/base.txt": "# Pins\nsix==99.0\n",
    };
    await expect(deploy("bad-nested", tree)).rejects.toThrow(
      "more/base.txt, line 2: six cannot be installed.",
    );
    await expect(
      deploy("bad", { ...VERSION, "requirements.txt": "inflection\nsix==99.0\n" }),
    ).rejects.toThrow("requirements.txt, line 2: six");
  });

  test.concurrent("tells an index that is away from a package that does not exist", async () => {
    await using index = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ url }) => new Response(null, { status: url.includes("away") ? 503 : 404 }),
    });
    const outageOf = (name: string) =>
      deploy(
        name,
        { ...VERSION, "requirements.txt": name },
        { buildEnv: { PIP_INDEX_URL: index.url.href, PIP_RETRIES: "0" } },
      ).catch(({ message }) => [message.includes(`${name} cannot be installed`), indexOutageIn(message)]);
    expect(await Promise.all(["away", "absent"].map(outageOf))).toEqual([
      [true, expect.stringContaining("503")],
      [true, undefined],
    ]);
  });

  const setuptools = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n';
  test.concurrent.each([
    ["src", { "pyproject.toml": project(setuptools) }, "src/shop"],
    [
      "editable",
      {
        "requirements.txt": "-e .",
        "pyproject.toml": project(`${setuptools}[tool.setuptools]\npackage-dir = { shop = "code" }`),
      },
      "code",
    ],
  ])("makes the project's own package importable: %s", async (name, tree, folder) => {
    const own = { [`${folder}/__init__.py`]: "", [`${folder}/word.txt`]: "own" };
    const main = answering("open(shop.__path__[0] + '/word.txt').read()", "shop");
    expect(await deploy(name, { ...tree, ...own, ...main })).toMatchObject({ text: "own", warnings: [] });
  });

  test.concurrent("runs build_command with the packages and their scripts", async () => {
    const tree = {
      ...answering("open(os.path.dirname(__file__) + '/made').read()"),
      "requirements.txt": "inflection\nsqlparse==0.5.3",
    };
    const buildCommand = `python -c "import inflection; print(inflection.pluralize('select'), end=' select')" | sqlformat -k upper - > made`;
    expect((await deploy("command", tree, { buildCommand })).text).toBe("selects SELECT");
  });

  test.concurrent("signs in to a private index with a variable, which is then nowhere", async () => {
    const wheel = await writeZip(
      bundleOfTree({
        "word.py": 'WORD = "private"',
        "word-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: word\nVersion: 1.0\n",
        "word-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "word-1.0.dist-info/RECORD": "",
      }).files,
    );
    using index = privateServer(`Basic ${btoa("ann:hunter@22")}`, () => ({
      "/word/": () =>
        new Response('<a href="/word-1.0-py3-none-any.whl">word-1.0-py3-none-any.whl</a>', {
          headers: { "content-type": "text/html" },
        }),
      "/word-1.0-py3-none-any.whl": () => new Response(wheel),
    }));
    const main = answering("word.WORD + os.environ.get('PIP_INDEX_URL', '')", "word");
    const buildEnv = { PIP_INDEX_URL: `http://ann:hunter%4022@${index.url.host}/` };
    const sources = {
      pip: { "requirements.txt": "word" },
      uv: {
        "pyproject.toml": project('dependencies = ["word"]\n[tool.uv]\nconstraint-dependencies = ["word<2"]'),
      },
    };
    for (const [name, tree] of Object.entries(sources)) {
      const { text, pkg } = await deploy(
        `private-${name}`,
        { ...main, ...tree },
        { buildEnv, buildCommand: "env | grep PIP_INDEX" },
      );
      expect(text).toBe("private");
      expect(pkg.status.buildlog).toContain("PIP_INDEX_URL=***");
      expect(await placesHolding(pkg, "hunter")).toEqual([]);
    }
  });
});
