import { expect, test } from "bun:test";
import { getObjects } from "#backends/fission/stored-function.ts";
import { readZip } from "#bundle/index.ts";
import { functionSpec } from "#functions/spec.ts";
import { Secrets } from "#store/core-kinds.ts";
import { bundleOfTree } from "#test/server.ts";
import { deploys } from "./deploys.suite.ts";

const { deploy, deployer, context, bench, placesHolding } = deploys("nodejs");

const reader = (word = "") => ({
  "index.js": `module.exports = () => require("fs").readFileSync(__dirname + "/made", "utf8").trim() + "${word}";`,
});
const counting = { buildCommand: 'printf %s "$TOKEN" | wc -c > made', buildEnv: { TOKEN: "twelve-chars" } };

test("only a change that the build sees builds again", async () => {
  const first = await deploy("changes", reader(), counting);
  expect(first).toMatchObject({ text: "12", wasBuilt: true, buildSecrets: { names: ["TOKEN"] } });
  expect(first.code?.hash).toBe(bundleOfTree(reader()).hash);
  expect(await deploy("changes", reader(), { ...counting, env: { A: "1" } })).toMatchObject({
    text: "12",
    wasBuilt: false,
    buildSecrets: first.buildSecrets,
  });
  const other = await deploy("changes", reader(), { ...counting, buildEnv: { TOKEN: "seven77" } });
  expect(other).toMatchObject({ text: "7", wasBuilt: true });
  expect(other.buildSecrets?.revision).not.toBe(first.buildSecrets?.revision);
  expect((await deploy("changes", reader(), { buildCommand: "echo new > made" })).text).toBe("new");
});

test("variables outlive a change of code, and go with their versions", async () => {
  const { pkg } = await deploy("kept", reader(), counting);
  expect(pkg.spec.buildcmd).not.toContain("--key");
  expect(await placesHolding(pkg, "twelve-chars")).toEqual([]);
  for (const word of ["!", "!!"]) {
    await deployer().amend(context("kept"), async ({ settings, code }) => {
      expect((await code()).files.map(({ path }) => path)).toEqual(["index.js"]);
      return { settings, code: bundleOfTree(reader(word)) };
    });
  }
  expect(await bench().text("kept")).toBe("12!!");
  const secrets = async () =>
    (await bench().store.list(Secrets, { labels: { "sless.io/function": "kept" } })).items.length;
  expect(await secrets()).toBe(4);
  await deployer().remove(bench().key("kept"));
  expect(await secrets()).toBe(0);
});

test("a failure's log hides each spelling of a value", async () => {
  const buildEnv = { URL: "https://ann:p%40ssword@example.test/" };
  const buildCommand = 'echo "$URL"; echo "p@""ssword" >&2; printf "ann:p@""ssword" | base64; exit 3';
  const failure = await deploy("failing", reader(), { buildEnv, buildCommand }).catch(
    (error) => error.message,
  );
  expect(failure).toContain("\n***\n***\n***\nbuild_command failed (exit code 3).");
  expect(failure).not.toContain("--key");
});

test("a failed attempt is kept without its key", async () => {
  const settings = functionSpec.parse({ runtime: "nodejs", ...counting, buildCommand: "false" });
  const request = {
    ...context("attempt"),
    mode: "create",
    detaches: true,
    settings,
    code: bundleOfTree(reader()),
  };
  await expect(deployer().deploy(request)).rejects.toThrow("build_command failed");
  const [{ spec }] = (await getObjects(bench().store, bench().key("attempt"))).versions;
  const { files } = await readZip(Buffer.from(spec.source.literal, "base64"));
  expect(spec.buildcmd).toBe("node sless_adapter.d/build.cjs");
  expect(files.map(({ path }) => path).join()).not.toContain("sealed");
});

test("a value that the build writes into its output is named", async () => {
  const { warnings } = await deploy("leak", reader(), { ...counting, buildCommand: "echo $TOKEN > made" });
  expect(warnings).toEqual([expect.stringContaining("the value of TOKEN into made")]);
});

test("links that a build makes survive the archive", async () => {
  const buildCommand =
    "mkdir a && echo linked > a/file && ln -s .. a/up && ln -s a b && ln -s b/file made && ln -s /etc/hosts out";
  expect(await deploy("links", reader(), { buildCommand })).toMatchObject({
    text: "linked",
    warnings: [expect.stringContaining("out was left out")],
  });
});

test("an Environment's own builder is used as it is, and takes no build settings", async () => {
  await bench().environment("own", "node", {
    builder: { image: "ghcr.io/fission/node-builder", command: "sh own.sh" },
  });
  const tree = {
    ...reader(),
    "own.sh": 'echo own > made; cp -R . "$DEPLOY_PKG"',
    "package.json": '{"dependencies":{"a":"1"}}',
  };
  expect((await deploy("own", tree, { environment: "own" })).text).toBe("own");
  await expect(deploy("own", tree, { environment: "own", buildCommand: "true" })).rejects.toThrow(
    "build_command: cannot be used, since the Environment own has a builder of its own.",
  );
});

test("the other languages refuse build settings", async () => {
  await expect(
    deploy("ruby", { "a.rb": "def handler; end" }, { runtime: "ruby", buildEnv: { A: "1" } }),
  ).rejects.toThrow("build_env_vars: is for Node and Python");
});
