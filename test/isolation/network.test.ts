import { expect, test } from "bun:test";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";

const isRoot = process.getuid?.() === 0;
if (!isRoot)
  console.warn('Skipping "private networks": run it as root, since it makes devices and changes users.');

describeWith(["bwrap", "unshare", "pasta", "nft", "ip", "pebble-challtestsrv"], "private networks", () => {
  test.if(isRoot || process.env.CI === "true")("hold in a network of the test's own", async () => {
    const namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const suite = [process.execPath, "test", join(import.meta.dir, "network.inside.ts"), "--timeout=170000"];
    // A shell is the first process, because it collects the orphans of a server that is killed.
    const command = ["setpriv", "--pdeathsig=KILL", "unshare", ...namespaces, "sh", "-c", '"$@"; exit', "sh"];
    await using run = Bun.spawn([...command, ...suite], {
      cwd: repositoryRoot,
      env: process.env,
      stderr: "pipe",
    });
    const [status, output] = await Promise.all([run.exited, run.stderr.text()]);
    expect(status, output).toBe(0);
    expect(output).toMatch(/^ *[1-9]\d* pass$/m);
  });
});
