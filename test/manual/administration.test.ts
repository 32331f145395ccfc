// Runs the commands of the administrator's pages for one machine, as they stand there.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { movedTo } from "#test/backups.ts";
import { cacheDirectory, scratchDirectory } from "#test/files.ts";
import { Server, slessCommand, Tenant } from "#test/server.ts";
import { clusterPages, commandsUnder } from "./administration-commands.ts";

// The tests run in order on one installation.
describe("an administrator who follows the manual", () => {
  const server = new Server();
  const command = slessCommand().map(Bun.$.escape).join(" ");
  const home = scratchDirectory({ "bin/sless": `#!/bin/sh\nexec ${command} "$@"\n` });
  chmodSync(join(home, "bin/sless"), 0o755);
  const env = {
    PATH: `${join(home, "bin")}:${process.env.PATH}`,
    HOME: home,
    SLESS_DATA_DIR: server.dataDirectory,
    SLESS_CACHE_DIR: cacheDirectory,
  };
  let tenant: Tenant;

  async function run(commands: string) {
    const { exitCode, stdout, stderr } = await Bun.$`sh -ec ${commands}`.cwd(home).env(env).nothrow().quiet();
    expect(exitCode, `${commands}\n${stderr}`).toBe(0);
    return stdout.toString();
  }
  const follow = (page: string, heading: string) => run(commandsUnder(page, heading));

  beforeAll(() => server.start());
  afterAll(() => server.stop());

  test("adds a tenant", async () => {
    const token = (await follow("tenants.md", "Adding a tenant")).trim();
    tenant = new Tenant(server, (await server.tenant("team@example.com")).namespace, token);
    await tenant.deploy("hello", { "index.js": 'module.exports = () => "hello"' });
    expect(await tenant.text("/hello")).toBe("hello");
  });

  test("finds the tenant, and changes its quota", async () => {
    expect(await follow("tenants.md", "The administrator's commands")).toMatch(/^functions +50$/m);
  });

  test("backs up, and starts a second server from the backup", async () => {
    await follow("backup.md", "Taking a backup");
    // The server must replace the shell to get the signal that stops it. Its own arguments, in "$@", are not used.
    const commands = commandsUnder("backup.md", "Restoring").replace(/^sless up/m, "PORT=0 exec $&");
    const launcher = ["sh", "-ec", `cd\n${commands}`];
    await using restored = await new Server(env, join(home, "restored"), launcher).start();
    expect(await movedTo(restored, tenant).text("/hello")).toBe("hello");
  });

  test("deletes the tenant, whose token then makes an empty one", async () => {
    await follow("tenants.md", "Deleting a tenant");
    expect((await tenant.api("GET /functions/hello")).status).toBe(404);
  });

  test("restores over the installation", async () => {
    await server.stop();
    await follow("backup.md", "Replacing an installation");
    expect(readdirSync(server.dataDirectory)).toContainEqual(expect.stringMatching(/^replaced-/));
    expect(await run("sless tenants find hello")).toContain("team@example.com");
  });
});

// The cluster's suite needs root, so this shows sooner that a heading has moved.
test.each(Object.entries(clusterPages))(
  "the cluster's suite finds the commands under %j",
  (heading, page) => {
    expect(commandsUnder(page, heading)).toContain("--namespace sless");
  },
);
