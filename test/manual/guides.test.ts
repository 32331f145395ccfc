// Follows the README and each guide as a reader would. guides-steps.ts says how a page marks its blocks.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "#support/quoting.ts";
import { inTheEnd } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory, writeTree } from "#test/files.ts";
import { FRUGAL_GO } from "#test/frugal-go.ts";
import { Server, slessCommand } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { Shell } from "./guides-shell.ts";
import { firstMissingLine, type ShellStep, stepsOf } from "./guides-steps.ts";

const pages = ["README.md", ...new Bun.Glob("docs/guides/*.md").scanSync(repositoryRoot)];
const stepsOfPage = (page: string) => stepsOf(readFileSync(join(repositoryRoot, page), "utf8"));

// This stands in for `npm start`. All pages use its first tenant, as one reader would, so their names must not clash.
const home = scratchDirectory();
// The pages run at once here, so a function that its page deletes can still count.
const server = new Server({ MAX_FUNCTIONS_PER_USER: "50" }, join(home, ".local/share/sless"));
const withOurPort = (text: string) => text.replaceAll(":8090", `:${new URL(server.url).port}`);

/** The parts of a checkout that the pages use. */
function checkout() {
  const folder = scratchDirectory({
    "bin/sless": `#!/bin/sh\nexec ${slessCommand().map(shellWord).join(" ")} "$@"\n`,
  });
  chmodSync(join(folder, "bin/sless"), 0o755);
  cpSync(join(repositoryRoot, "examples"), join(folder, "examples"), {
    recursive: true,
    filter: (path) => !/\/(\.terraform|terraform\.tfstate|node_modules)[^/]*$/.test(path),
  });
  return folder;
}

async function run(shell: Shell, { script, output = "" }: ShellStep) {
  const printed = Bun.stripANSI(await shell.run(withOurPort(script)));
  expect(firstMissingLine(withOurPort(output), printed), `${script}\nprinted:\n${printed}`).toBeUndefined();
}

async function follow(page: string) {
  const environment = { PATH: process.env.PATH, HOME: home, CHECKPOINT_DISABLE: "1", ...FRUGAL_GO };
  using shell = new Shell(checkout(), environment);
  // Each guide starts in a terminal that was set up by the README's first block after `npm start`.
  if (page !== "README.md") await run(shell, stepsOfPage("README.md")[0]);
  for (const step of stepsOfPage(page)) {
    if ("path" in step) writeTree(shell.directory, { [step.path]: withOurPort(step.content) });
    else if (step.isRepeated) await inTheEnd(() => run(shell, step), 60_000);
    else await run(shell, step);
  }
}

describeWith(["terraform", "curl", "python3", "php", "promtool"], "the manual's commands", () => {
  beforeAll(() => server.start());
  afterAll(() => server.stop());

  test.concurrent.each(pages)("%s", follow);
});

describe("reading a page", () => {
  const block = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\`\n\n`;

  test("files, commands and output become steps, and a marked block is left out", () => {
    const page = [
      `Save this as \`a/b.js\`:\n\n${block("js", "1 < 2")}`,
      `<!-- not run: It needs a domain. -->\n\n${block("sh", "false")}`,
      `<!-- repeated: It takes a moment. -->\n\n${block("sh", "date")}${block("text", "…")}`,
    ];
    expect(stepsOf(page.join(""))).toEqual([
      { path: "a/b.js", content: "1 < 2\n" },
      { script: "date\n", output: "…\n", isRepeated: true },
    ]);
  });

  test.each([
    ["another shell's name", block("console", "$ true")],
    ["code with no file name", block("js", "1")],
    ["output of no command", block("text", "1")],
    ["a mark with no reason", `<!-- not run: -->\n\n${block("hcl", "a = 1")}`],
  ])("%s is refused", (_, page) => {
    expect(() => stepsOf(page)).toThrow("is not run, saved or marked");
  });

  test("output must have each line whole and in order", () => {
    expect(firstMissingLine("a … c\nd", "a  b c\nother\nd")).toBeUndefined();
    expect(firstMissingLine("a", "ab")).toBe("a");
    expect(firstMissingLine("b\na", "a\nb")).toBe("a");
  });

  test("a command that fails in the middle of a block fails the page", async () => {
    using shell = new Shell(home, { PATH: process.env.PATH });
    await expect(shell.run("false | cat\ntrue")).rejects.toThrow("exited with 1");
  });
});
