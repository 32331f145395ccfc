import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Environments, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { type Bench, handler, startBench, type Tenant } from "./engine.suite.ts";

const output: string[] = [];
let bench: Bench;
beforeAll(async () => {
  bench = await startBench({ onOutput: (fn, stream, line) => output.push(`${fn.name} ${stream} ${line}`) });
});
afterAll(() => bench.stop());

const worker = `console.log("loaded"); ${handler(`
  console.log("began " + request.path);
  if (request.path === "/exit") process.exit(1);
  if (request.path === "/spin") for (;;);
  await sleep(Number(request.query.ms ?? 0));
  return { status: 200, body: id };`)}`;

const loadsOf = (name: string) => output.filter((line) => line === `${name} stdout loaded`).length;
/** Each process has a folder with its code, for as long as it lives. */
const processCountOf = (name: string) =>
  [
    ...new Bun.Glob("process-*/userfunc/deployarchive").scanSync({
      cwd: join(bench.dataDirectory, "run"),
      absolute: true,
    }),
  ].filter((path) => readFileSync(path, "utf8").endsWith(`// ${name}`)).length;
const seen = (line: string) => eventually(() => expect(output).toContain(line));
const burst = async (tenant: Tenant, name: string, calls: number) =>
  new Set(await Promise.all(Array.from({ length: calls }, () => tenant.text(name, "/?ms=50"))));

describe("processes", () => {
  test("a burst starts as many as requestsPerPod and concurrency call for", async () => {
    await bench.deploy("shared", worker, { requestsPerPod: 500 });
    await bench.deploy("capped", worker, { concurrency: 2 });
    await bench.deploy("once", worker, { onceOnly: true, concurrency: 1 });
    expect((await burst(bench, "shared", 300)).size).toBe(1);
    expect((await burst(bench, "capped", 8)).size).toBe(2);
    expect((await burst(bench, "once", 3)).size).toBe(3);
  });

  test("an idle one ends", async () => {
    await bench.deploy("idle", `${worker} // idle`, { idletimeout: 1 });
    await bench.text("idle");
    expect(processCountOf("idle")).toBe(1);
    await eventually(() => expect(processCountOf("idle")).toBe(0));
    expect((await bench.call("idle")).coldStart).toBe(true);
  });

  test("one that crashed is replaced, and its request is not repeated", async () => {
    await bench.deploy("crash", worker, { requestsPerPod: 10 });
    const first = await bench.text("crash");
    expect((await bench.call("crash", { path: "/exit" })).status).toBe(500);
    expect(await bench.text("crash")).not.toBe(first);
    expect(output.filter((line) => line === "crash stdout began /exit")).toHaveLength(1);
  });

  test("a request that reached none is sent to another", async () => {
    const code = handler(
      "request.socket.server.close(); return { status: 200, body: id, headers: { connection: 'close' } }",
    );
    await bench.deploy("deaf", code);
    expect(await bench.text("deaf")).not.toBe(await bench.text("deaf"));
  });

  test("a wedged one times out and is replaced, even if its caller left", async () => {
    await bench.deploy("wedged", `${worker} // wedged`, {
      functionTimeout: 1,
      concurrency: 1,
      requestsPerPod: 5,
    });
    const first = await bench.text("wedged");
    expect(await bench.call("wedged", { path: "/spin" })).toMatchObject({
      status: 500,
      failure: "The function timed out after 1 s.",
    });
    expect(await bench.text("wedged")).not.toBe(first);
    const left = await bench.call("wedged", { path: "/spin", signal: AbortSignal.timeout(100) });
    expect(left.failure).toContain("went away");
    await eventually(() => expect(processCountOf("wedged")).toBe(0));
  });

  test("a timeout spares the calls beside it", async () => {
    await bench.deploy("slow", worker, { functionTimeout: 2, requestsPerPod: 5 });
    const first = await bench.text("slow");
    const late = bench.call("slow", { path: "/?ms=60000" });
    await Bun.sleep(1400);
    expect(await bench.text("slow", "/?ms=900")).toBe(first);
    expect((await late).failure).toContain("timed out");
  });

  test("a streaming body holds its place until it ends", async () => {
    const code = handler(`async function* parts() { for (let i = 0; i < 100; i++) yield Buffer.alloc(65536); }
      console.log(request.path);
      return { status: 200, body: require("stream").Readable.from(parts()) };`);
    await bench.deploy("stream", code, { concurrency: 1 });
    const first = await bench.answer("stream");
    const second = bench.answer("stream", { path: "/second" });
    await Bun.sleep(100);
    expect(output).not.toContain("stream stdout /second");
    expect((await first.response.bytes()).length).toBe(6_553_600);
    await (await second).response.body?.cancel();
    expect((await bench.text("stream")).length).toBe(6_553_600);
  });

  test("a call that waits for a Function that is then deleted finds none", async () => {
    await bench.deploy("going", worker, { concurrency: 1 });
    const caller = new AbortController();
    const running = bench.call("going", { path: "/held?ms=30000", signal: caller.signal });
    await seen("going stdout began /held");
    const waiting = bench.call("going");
    await Bun.sleep(50);
    await bench.store.delete(Functions, bench.key("going"));
    expect((await waiting).status).toBe(404);
    caller.abort();
    await running;
  });

  test("newdeploy keeps MinScale running, and stays within MaxScale", async () => {
    const ExecutionStrategy = { ExecutorType: "newdeploy", MinScale: 1, MaxScale: 2 } as const;
    await bench.deploy("kept", `${worker} // kept`, { InvokeStrategy: { ExecutionStrategy } });
    await seen("kept stdout loaded");
    await bench.call("kept", { path: "/exit" });
    await eventually(() => expect(loadsOf("kept")).toBe(2));
    await burst(bench, "kept", 40);
    expect(loadsOf("kept")).toBe(3);
    await bench.store.delete(Functions, bench.key("kept"));
    await eventually(() => expect(processCountOf("kept")).toBe(0));
  });

  test("at a limit, idle ones are evicted and then calls queue", async () => {
    await using small = await startBench({
      limits: { processes: 2, processesPerNamespace: 1, loadMs: 2000 },
    });
    const [second, third] = [await small.tenantOf("second"), await small.tenantOf("third")];
    for (const tenant of [small, second, third]) await tenant.deploy("a", worker);
    await small.deploy("b", worker);
    expect((await burst(small, "a", 4)).size).toBe(1);
    await small.text("b");
    expect((await small.call("a")).coldStart).toBe(true);
    await second.text("a");
    await third.text("a");
    expect((await second.call("a")).coldStart).toBe(false);
    expect((await small.call("a")).coldStart).toBe(true);

    await small.deploy("endless", "for (;;);");
    expect((await small.call("endless")).failure).toBe("The code could not be loaded within 2 s.");
  });

  test("two tenants' long calls leave room for a third", async () => {
    await using small = await startBench({ limits: { processes: 4, processesPerNamespace: 2 } });
    const [second, third] = [await small.tenantOf("second"), await small.tenantOf("third")];
    await third.deploy("a", worker);
    const callers = new AbortController();
    const hanging = [];
    for (const tenant of [small, second]) {
      await tenant.deploy("a", worker, { functionTimeout: 600 });
      for (const _ of [1, 2]) hanging.push(tenant.call("a", { path: "/?ms=600000", signal: callers.signal }));
    }
    expect((await third.call("a")).status).toBe(200);
    callers.abort();
    await Promise.all(hanging);
  });

  test("long lines of output are cut", async () => {
    await bench.deploy(
      "loud",
      handler("console.error('x'.repeat(3e6)); console.error('end'); return { status: 204 }"),
    );
    await bench.text("loud");
    await seen("loud stderr end");
    expect(output).toContain(`loud stderr ${"x".repeat(17_000)}…${"x".repeat(300)}`);
  });
});

describe("changes", () => {
  const version = (number: number) =>
    handler(`await sleep(Number(request.query.ms ?? 0)); return { status: 200, body: "${number}" }`);

  test("a warm process ignores its Package, until its Function changes", async () => {
    await bench.deploy("stale", version(1));
    await bench.text("stale");
    const deployment = await bench.archive(version(2));
    await modify(bench.store, Packages, bench.key("stale"), ({ spec }) =>
      Object.assign(spec, { deployment }),
    );
    expect(await bench.text("stale")).toBe("1");
    await modify(bench.store, Functions, bench.key("stale"), ({ metadata }) => {
      metadata.annotations = { touched: "yes" };
    });
    expect(await bench.text("stale")).toBe("2");
  });

  test("no call fails across a switch, and later calls get the new version", async () => {
    await bench.deploy("busy", version(0), { requestsPerPod: 3, concurrency: 2 });
    await bench.text("busy");
    const inFlight = bench.text("busy", "/?ms=500");
    await Bun.sleep(20);
    let isSwitching = true;
    const callers = Array.from({ length: 8 }, async () => {
      while (isSwitching) await bench.text("busy", "/?ms=5");
    });
    for (const number of [1, 2, 3]) {
      await bench.package(`busy-${number}`, { deployment: await bench.archive(version(number)) });
      await modify(bench.store, Functions, bench.key("busy"), ({ spec }) => {
        spec.package.packageref = bench.key(`busy-${number}`);
      });
      await bench.store.delete(Packages, bench.key(`busy-${number - 1}`));
      expect(await bench.text("busy")).toBe(String(number));
    }
    isSwitching = false;
    await Promise.all(callers);
    expect(await inFlight).toBe("0");
  });

  test("the next call sees an edited Secret, ConfigMap or Environment", async () => {
    const key = bench.key("settings");
    await bench.environment("settings", "node");
    await bench.store.create(Secrets, { metadata: key, data: { a: btoa("s1") } });
    await bench.store.create(ConfigMaps, { metadata: key, data: { a: "c1" } });
    const code =
      handler(`const { SLESS_SECRETS_DIR = "/secrets", SLESS_CONFIGS_DIR = "/configs", COLOUR } = process.env;
      const files = [SLESS_SECRETS_DIR, SLESS_CONFIGS_DIR].map((root) => fs.readFileSync(root + "/acme/settings/a"));
      return { status: 200, body: [...files, COLOUR].join() };`);
    await bench.deploy("settings", code, { in: "settings", secrets: [key], configmaps: [key] });
    expect(await bench.text("settings")).toBe("s1,c1,");
    await modify(bench.store, Secrets, key, (secret) => Object.assign(secret, { data: { a: btoa("s2") } }));
    expect(await bench.text("settings")).toBe("s2,c1,");
    await modify(bench.store, ConfigMaps, key, (map) => Object.assign(map, { data: { a: "c2" } }));
    expect(await bench.text("settings")).toBe("s2,c2,");
    await modify(bench.store, Environments, key, ({ spec }) => {
      spec.runtime.container = { env: [{ name: "COLOUR", value: "red" }] };
    });
    expect(await bench.text("settings")).toBe("s2,c2,red");
  });
});
