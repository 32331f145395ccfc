import { expect, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { deploys } from "./builds/deploys.suite.ts";
import { handler, startBench } from "./engine.suite.ts";

const worker = (onSigterm: string) =>
  `process.on("SIGTERM", () => { ${onSigterm} }); ${handler(`
    if (request.path === "/hang") await new Promise(() => {});
    return { status: 200, body: id };`)}`;
const closing = worker(`setTimeout(() => process.stdout.write("closed\\n", () => process.exit()), 20);`);
const stubborn = worker(`console.log("ignored");`);

async function startRecorded(limits = {}) {
  const output: string[] = [];
  const bench = await startBench({ limits, onOutput: (fn, _, line) => output.push(`${fn.name} ${line}`) });
  const processCount = () =>
    [...new Bun.Glob("run/process-*/userfunc/deployarchive").scanSync(bench.dataDirectory)].length;
  return Object.assign(bench, { output, processCount });
}

test("code shuts down when it is idle, deleted, or the engine stops", async () => {
  await using bench = await startRecorded();
  await bench.deploy("idle", closing, { idletimeout: 1 });
  for (const name of ["deleted", "last"]) await bench.deploy(name, closing);
  for (const name of ["idle", "deleted", "last"]) await bench.text(name);
  await bench.store.delete(Functions, bench.key("deleted"));
  await eventually(() => expect(bench.output.toSorted()).toEqual(["deleted closed", "idle closed"]));
  await bench.engine.stop();
  expect(bench.output.at(-1)).toBe("last closed");
});

test("code that does not end is killed", async () => {
  await using bench = await startRecorded();
  await bench.deploy("stubborn", stubborn, { idletimeout: 1 });
  await bench.text("stubborn");
  await eventually(() => expect(bench.processCount()).toBe(0));
  expect(bench.output).toEqual(["stubborn ignored"]);
});

test("code that has timed out is killed without being asked", async () => {
  await using bench = await startRecorded();
  await bench.deploy("hung", stubborn, { functionTimeout: 1 });
  expect((await bench.call("hung", { path: "/hang" })).failure).toContain("timed out");
  await eventually(() => expect(bench.processCount()).toBe(0));
  expect(bench.output).toEqual([]);
});

test("at a limit, a process that is shutting down gives way before an idle one", async () => {
  await using bench = await startRecorded({ processes: 2, processesPerNamespace: 2 });
  for (const name of ["idle", "deleted", "new"]) await bench.deploy(name, stubborn);
  for (const name of ["idle", "deleted"]) await bench.text(name);
  await bench.store.delete(Functions, bench.key("deleted"));
  await eventually(() => expect(bench.output).toEqual(["deleted ignored"]));
  await bench.text("new");
  expect((await bench.call("idle")).coldStart).toBe(false);
});

describeWith(["python3"], "an ASGI app", () => {
  const output: string[] = [];
  const { deploy } = deploys("python", { onOutput: (_fn, _stream, line) => output.push(line) });
  const app = (version: string) => ({
    "main.py": `
async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        print("closed ${version}")
        return await send({"type": "lifespan.shutdown.complete"})
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"${version}"})
`,
  });

  test("ends its lifespan when a new version replaces it", async () => {
    await deploy("app", app("one"));
    expect((await deploy("app", app("two"))).text).toBe("two");
    await eventually(() => expect(output).toContain("closed one"));
  });
});
