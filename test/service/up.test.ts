import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory, writeTree } from "#test/files.ts";
import { runSless, Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

const answering = (text: string) => ({ "index.js": `module.exports = () => "${text}"` });

test("it comes up with an example answering, and an env file that only its owner can read", async () => {
  const directory = join(scratchDirectory(), "it's $HOME, with spaces");
  await using server = await new Server({}, directory).start("--port", "0");
  const example = server.greeting.match(/curl (\S+)/)[1];
  expect(await (await fetch(example)).text()).toContain("Hello");
  expect(server.greeting).toContain("terraform init && terraform apply");
  expect(statSync(join(server.dataDirectory, "env")).mode & 0o777).toBe(0o600);
  expect(server.variables).toEqual({
    SLESS_ENDPOINT: server.url,
    FISSION_ENDPOINT: server.url,
    SLESS_API_TOKEN: expect.any(String),
    FISSION_TOKEN: server.variables.SLESS_API_TOKEN,
    TF_CLI_CONFIG_FILE: join(server.dataDirectory, "terraformrc"),
  });
  expect(await server.stop("SIGINT")).toBe(0);
});

test("a second one on the same directory or port is refused, and the first goes on", async () => {
  await using server = await new Server().start();
  const sameDirectory = await runSless(["up", "--port", "0", "--data-dir", server.dataDirectory]);
  expect(sameDirectory).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`is using ${server.dataDirectory} (process ${server.pid}`),
  });
  const { port } = new URL(server.url);
  const samePort = await runSless(["up", "--port", port, "--data-dir", scratchDirectory()]);
  expect(samePort).toMatchObject({ status: 1, stderr: expect.stringContaining(`port ${port} is in use`) });
  const forMetrics = await runSless(["up", "--port", "0", "--data-dir", scratchDirectory()], {
    SLESS_METRICS_PORT: port,
  });
  expect(forMetrics).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("another with SLESS_METRICS_PORT"),
  });
  expect((await fetch(server.greeting.match(/curl (\S+)/)[1])).status).toBe(200);
});

test.each([
  [{ PORT: "http" }, {}, "PORT: must be a whole number"],
  [{ SLESS_PUBLIC_URL: "example.test" }, {}, "SLESS_PUBLIC_URL: must be an http"],
  [{}, { "installation.json": '{"format": 2}' }, "it has format 2"],
  [{}, { "run/mine.txt": "mine" }, 'has "run", which would be overwritten'],
])("a bad setting or directory stops the start, and is named (%#)", async (environment, tree, cause) => {
  const { status, stderr } = await runSless(
    ["up", "--port", "0", "--data-dir", scratchDirectory(tree)],
    environment,
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test("without a sandbox it says so, still runs functions, and listens on loopback only", async () => {
  await using server = await new Server().start("--no-sandbox");
  expect(server.greeting).toContain("there is no sandbox");
  const tenant = await server.tenant();
  await tenant.deploy("f", { "index.js": "module.exports = () => process.env.A" }, { env: { A: "plain" } });
  expect(await tenant.text("/f")).toBe("plain");
  const exposed = await runSless([
    "up",
    "--no-sandbox",
    "--host",
    "0.0.0.0",
    "--port",
    "0",
    "--data-dir",
    scratchDirectory(),
  ]);
  expect(exposed).toMatchObject({ status: 1, stderr: expect.stringContaining("loopback only") });
});

function descendantsOf(pid: number): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean).map(Number),
  );
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

async function isRunning(pid: number) {
  return !/\) Z /.test(
    await Bun.file(`/proc/${pid}/stat`)
      .text()
      .catch(() => ") Z "),
  );
}

describeWith(["bwrap"], "sless up in its sandbox", () => {
  test("after kill -9, what was acknowledged answers, what was not is gone, and no process is left", async () => {
    await using server = await new Server().start();
    const tenant = await server.tenant();
    await tenant.deploy("small", answering("old"));
    await tenant.deploy("small", answering("small"));
    await tenant.deploy("large", {
      ...answering("large"),
      noise: crypto.getRandomValues(new Uint8Array(300_000)),
    });
    const acknowledged = await tenant.stored();

    const stuckLoading = { "index.js": "for (;;);" };
    const stuckBuilding = { ...answering("never"), "package.json": '{"scripts": {"install": "sleep 300"}}' };
    const interrupted = Promise.allSettled([
      tenant.deploy("small", stuckLoading),
      tenant.deploy("fresh", stuckBuilding),
    ]);
    await eventually(async () =>
      expect((await tenant.stored()).join()).toMatch(/functions\/sless-small-.*packages\/fresh-pkg/),
    );
    const processes = await eventually(() => descendantsOf(server.pid));
    expect(processes.length).toBeGreaterThan(2);

    await server.stop("SIGKILL");
    await eventually(async () => expect(await Promise.all(processes.map(isRunning))).not.toContain(true));
    expect((await interrupted).map(({ reason }) => reason?.code)).toEqual(["unavailable", "unavailable"]);

    await server.start();
    expect([await tenant.text("/small"), await tenant.text("/large")]).toEqual(["small", "large"]);
    expect(await tenant.stored()).toEqual(acknowledged);
  });

  test("a function sees neither the data directory, the user's home nor the server's environment", async () => {
    const home = scratchDirectory();
    writeTree(home, { "diary.txt": "private" });
    await using server = await new Server({ HOME: home, SERVER_ONLY: "1" }).start();
    const tenant = await server.tenant();
    const paths = [join(home, "diary.txt"), join(server.dataDirectory, "signing-key")];
    const code = `module.exports = () => ({ seen: ${JSON.stringify(paths)}.filter(require("fs").existsSync), leaked: process.env.SERVER_ONLY ?? null })`;
    await tenant.deploy("look", { "index.js": code });
    expect(await (await tenant.call("/look")).json()).toEqual({ seen: [], leaked: null });
  });
});
