import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Secrets } from "#store/core-kinds.ts";
import { MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { handler, processesNaming, startBench, withVariables } from "./engine.suite.ts";
import { openSandbox } from "./sandbox/bubblewrap.ts";

const shell = handler(`const { stdout } = require("child_process").spawnSync("sh", ["-c", request.query.run]);
  return { status: 200, body: stdout.toString().trim() };`);
const running = (script: string) => `/?run=${encodeURIComponent(script)}`;

function deepDirectory() {
  const directory = join(scratchDirectory(), "deep ".repeat(30));
  mkdirSync(directory);
  return directory;
}

function descendantsOf(pid: number | string): string[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return [...children, ...children.flatMap(descendantsOf)];
}

async function expectKillLeavesNothing(sandbox: "auto" | "off") {
  const dataDirectory = scratchDirectory();
  const marker = `600.${randomBytes(4).readUInt32BE()}`;
  const script = `import { handler, startBench } from ${JSON.stringify(join(import.meta.dir, "engine.suite.ts"))};
    const onOutput = (_fn, _stream, line) => console.log(line);
    const bench = await startBench({ ...JSON.parse(process.env.OPTIONS), onOutput });
    await bench.package("build", { buildcmd: "sh a", source: await bench.archive({ a: "sleep ${marker} & wait" }) });
    await bench.deploy("spin", handler("require('child_process').spawn('sleep', ['${marker}']); console.log('spinning'); for (;;);"));
    await bench.call("spin");`;
  const server = Bun.spawn([process.execPath, join(scratchDirectory({ "server.ts": script }), "server.ts")], {
    env: { ...process.env, TMPDIR: scratchDirectory(), OPTIONS: JSON.stringify({ dataDirectory, sandbox }) },
  });
  let started: string[];
  try {
    await server.stdout.getReader().read();
    started = await eventually(() => {
      expect(processesNaming(marker)).toHaveLength(2);
      return descendantsOf(server.pid);
    });
  } finally {
    server.kill("SIGKILL");
  }
  // Every living process has a command line, and that of a zombie is empty.
  await eventually(() => expect(processesNaming("\0").filter((pid) => started.includes(pid))).toEqual([]));

  const leftovers = readdirSync(join(dataDirectory, "run")).filter((name) => name !== "languages");
  await using _ = await startBench({ dataDirectory });
  expect(readdirSync(join(dataDirectory, "run")).filter((name) => leftovers.includes(name))).toEqual([]);
}

describeWith(["bwrap"], "in the sandbox", () => {
  test("a function finds nothing of the installation, the home or another tenant", async () => {
    const home = scratchDirectory({ "planted-home": "" });
    const dataDirectory = deepDirectory();
    await Bun.write(join(dataDirectory, "planted-data"), "");
    using _ = withVariables({ HOME: home, PLANTED: "planted" });
    await using bench = await startBench({ dataDirectory });
    expect(bench.engine.sandbox).toEqual({ active: true });
    const other = await bench.tenantOf("other");
    await bench.store.create(Secrets, { metadata: other.key("key"), data: { "planted-secret": "" } });
    await other.deploy("shell", { "index.js": shell, "planted-code": "" }, { secrets: [other.key("key")] });
    await bench.deploy("shell", shell);

    const search = running(
      "env | grep planted; find / -path /usr -prune -o -path /proc -prune -o -name 'planted-*' -print | sort",
    );
    await other.text("shell", running("touch /tmp/planted-scratch"));
    expect((await other.text("shell", search)).split("\n")).toEqual([
      "/secrets/other/key/planted-secret",
      "/tmp/planted-scratch",
      "/userfunc/deployarchive/planted-code",
    ]);
    expect(await bench.text("shell", search)).toBe("");
  });

  test("a function has no privileges, and can write only to capped scratch folders", async () => {
    await using bench = await startBench();
    await bench.deploy("shell", shell);
    const run = (script: string) => bench.text("shell", running(script));
    const folders = "/ /dev /dev/shm /listen /userfunc /secrets /configs /tmp";
    expect(await run(`for d in ${folders}; do touch $d/probe && echo $d; done`)).toBe("/dev/shm\n/tmp");
    expect(await run("grep CapEff /proc/self/status")).toMatch(/\s0+$/);
    expect(await run("head -c 80000000 /dev/zero > /tmp/large || echo full")).toBe("full");
  });

  test("a hidden folder stays hidden inside one that is mounted", async () => {
    const system = scratchDirectory({ "shown.txt": "", "data/planted.txt": "" });
    const sandbox = await openSandbox([join(system, "data")]);
    const mounts = new MountSet(true);
    const lines: string[] = [];
    const command = ["find", mounts.expose(system, "/system"), "-type", "f"];
    await sandbox.spawn({
      command,
      mounts,
      cwd: "/",
      env: { PATH: SYSTEM_PATH },
      onLine: (_, line) => lines.push(line),
    }).exited;
    expect(lines).toEqual(["/system/shown.txt"]);
  });

  test("128Mi is enough for a handler that makes garbage, and stops one that hoards", async () => {
    await using bench = await startBench();
    const resources = { limits: { memory: "128Mi" } };
    const code = handler(`await fs.promises.readFile(__filename);
      await (await fetch("data:,x")).text();
      const kept = [];
      for (let round = 0; round < 400; round++) {
        kept.push(request.path === "/buffers" ? Buffer.alloc(1e6, 1) : new Array(120000).fill(round));
        if (request.path === "/" && kept.length > 15) kept.shift();
      }
      return { status: 200, body: "done" };`);
    await bench.deploy("memory", code, { resources });
    expect(await bench.text("memory")).toBe("done");
    for (const path of ["/heap", "/buffers"]) {
      expect((await bench.call("memory", { path })).failure).toStartWith(
        "The function ran out of memory: its limit is 128Mi.",
      );
    }
    expect(await bench.text("memory")).toBe("done");
  });

  test("kill -9 of the server leaves no process", () => expectKillLeavesNothing("auto"));
});

test("a bubblewrap that cannot run is noticed", async () => {
  const tools = scratchDirectory({ bwrap: "#!/bin/sh\necho 'no user namespaces' >&2; exit 1" });
  chmodSync(join(tools, "bwrap"), 0o755);
  using _ = withVariables({ PATH: tools });
  expect((await openSandbox([])).status).toEqual({
    active: false,
    reason: "bubblewrap cannot run here: no user namespaces",
  });
});

test("without a sandbox, a function still has a clean environment and its Secrets", async () => {
  using _ = withVariables({ PLANTED: "planted" });
  await using bench = await startBench({ sandbox: "off", dataDirectory: deepDirectory() });
  await bench.store.create(Secrets, { metadata: bench.key("key"), data: { a: btoa("value") } });
  await bench.deploy("shell", shell, { secrets: [bench.key("key")] });
  expect(bench.engine.sandbox.active).toBe(false);
  expect(await bench.text("shell", running('echo $PLANTED; cat "$SLESS_SECRETS_DIR/acme/key/a"'))).toBe(
    "value",
  );
});

test.if(process.platform === "linux")("without a sandbox, kill -9 of the server leaves no process", () =>
  expectKillLeavesNothing("off"),
);
