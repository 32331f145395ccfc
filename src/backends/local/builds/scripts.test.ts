// The scripts as Fission's builder and a build pod run them, for what the local engine never asks of them.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { cacheOrderOf } from "#languages/build-cache.ts";
import { VARIABLES_VARIABLE } from "#languages/build-order.ts";
import { type Language, languageNamed } from "#languages/index.ts";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { bundleOfTree } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { json } from "./deploys.suite.ts";

async function run(language: string, tree: Tree, { order = {}, variables = {} } = {}) {
  const { files, command, plan } = (languageNamed(language) as Language).buildScript;
  const planned = plan(bundleOfTree(tree), { entrypoint: "index", command: "true" });
  const cache = cacheOrderOf({ owner: "n/f", runtime: language }, files, planned.inputs);
  const whole = { ...planned.order, cache, ...order };
  const own = Object.entries({ ...files, "order.json": json(whole) }).map(([name, text]) => [
    `sless_adapter.d/${name}`,
    text,
  ]);
  const cwd = scratchDirectory({ ...tree, ...Object.fromEntries(own) });
  const env = { ...process.env, TMPDIR: scratchDirectory(), [VARIABLES_VARIABLE]: json(variables) };
  async function start() {
    const child = Bun.spawn(command.split(" "), { cwd, env, stderr: "pipe" });
    const [log, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    expect(stderr).toBe("");
    return { log, code };
  }
  return { ...(await start()), again: start, has: (path: string) => existsSync(join(cwd, path)) };
}

test.concurrent.each(["", "yarn@1.22.22", "yarn@4.12.0", "pnpm@10.34.10"])(
  "dev dependencies go if the result is too large with them, under the package manager %p",
  async (packageManager) => {
    const manifest = {
      packageManager,
      dependencies: { ms: "2.0.0" },
      devDependencies: { "is-number": "7.0.0" },
    };
    const order = { limits: { files: 5, zippedBytes: 1e9, unpackedBytes: 1e9 } };
    const { log, has } = await run("nodejs", { "package.json": json(manifest) }, { order });
    expect(log).toContain("Warning: Dev dependencies were removed");
    expect([has("node_modules/ms"), has("node_modules/is-number")]).toEqual([true, false]);
  },
);

test.concurrent("a build that has lost its variables fails", async () => {
  expect(await run("nodejs", { "index.js": "" }, { order: { needsVariables: true } })).toMatchObject({
    code: 1,
    log: expect.stringContaining("Deploy again"),
  });
});

describeWith(["python3"], "where the runtime has no server of its own", () => {
  test.concurrent("Python's build installs one", async () => {
    const { has } = await run("python", { "main.py": "" });
    expect([has("sless_adapter.d/server/uvicorn"), has("sless_adapter.d/build")]).toEqual([true, false]);
  });

  test.concurrent.each(["nodejs", "python"])(
    "a failed build of %s that Fission starts again in its folder gives the same cause, and runs nothing twice",
    async (language) => {
      const said = `"quoted" 'too' \\n \u2028 é`;
      const order = {
        command: 'test -e once && touch twice; touch once; cat said; echo "$TOKEN"; exit 3',
        server: "",
      };
      const { log, code, again, has } = await run(
        language,
        { said: `${said}\n` },
        { order, variables: { TOKEN: "top-secret-value" } },
      );
      expect([code, log]).toEqual([
        1,
        expect.stringMatching(/é\n\*\*\*\nbuild_command failed \(exit code 3\)/),
      ]);
      for (const _ of [1, 2]) expect(await again()).toEqual({ log, code });
      expect([has("once"), has("twice")]).toEqual([true, false]);
    },
  );

  test.concurrent.each(["nodejs", "python"])("no password reaches the log of %s", async (language) => {
    const passwords = fc.sample(
      fc.string({ unit: "grapheme-ascii", minLength: 8 }).filter((text) => /^[!-~][ -~]*[!-~]$/.test(text)),
      50,
    );
    const variables = Object.fromEntries(
      passwords.map((text, index) => [`URL${index}`, `https://ann:${encodeURIComponent(text)}@host/`]),
    );
    const printed = passwords.flatMap((text) => [text, encodeURIComponent(text), btoa(`ann:${text}`)]);
    const order = { command: "cat printed >&2", server: "" };
    const { log } = await run(language, { printed: `${printed.join("\n")}\n` }, { order, variables });
    expect(log).toContain("***\n".repeat(printed.length));
  });
});
