// Crashes and always-on changes behind the gateway, on a cluster with Fission.
import { beforeAll, expect, test } from "bun:test";
import { Deployments } from "#store/core-kinds.ts";
import { eventually } from "#test/eventually.ts";
import { plainFunction } from "#test/plain-function.ts";
import { keepCalling, type Tenant } from "#test/server.ts";
import { clusterStore, PATIENCE_MS, sharedService } from "./service.ts";

const service = sharedService();
let tenant: Tenant;
beforeAll(async () => {
  tenant = await service.signUp();
}, PATIENCE_MS);

const CRASHING = `module.exports = async ({ request }) => {
  for (const kept = []; request.query.eat; ) kept.push(Buffer.alloc(1 << 22, 1));
  if (request.query.exit) process.exit(3);
  return { status: 200, body: "alive" };
};`;

const restartsOf = async (name: string) =>
  (await service.podsOf(tenant.key(name))).flatMap(({ status }) =>
    status.containerStatuses.filter(({ restartCount }) => restartCount > 0),
  );

test("a function that runs out of memory says so, answers the next call, and keeps no crashed pod", async () => {
  await tenant.deploy("eater", { "index.js": CRASHING }, { memoryMb: 128 });
  const crashed = await tenant.call("/eater?eat=1");
  expect(crashed.status).toBe(500);
  expect(await tenant.text("/eater")).toBe("alive");
  await eventually(async () =>
    expect((await tenant.api("GET /functions/eater/invocations?failed=true")).body.items).toMatchObject([
      { error: expect.stringContaining("OOMKilled") },
    ]),
  );
  await eventually(async () => expect(await restartsOf("eater")).toEqual([]), 60_000);
  expect(await tenant.text("/eater")).toBe("alive");
});

test("a plain function, whose Environment has no hook, fails one call after its restart at most", async () => {
  await plainFunction(tenant, CRASHING);
  await eventually(async () => expect(await tenant.text("/p")).toBe("alive"), 120_000);
  expect((await tenant.call("/p?exit=1")).status).toBe(500);
  // The platform may have deleted the pod already.
  await eventually(async () => {
    if ((await service.podsOf(tenant.key("plain"))).length > 0)
      expect(await restartsOf("plain")).toMatchObject([{ ready: true }]);
  }, 60_000);
  // The executor may start another pod first, so any one of these may meet the restarted container.
  const answers = [];
  while (answers.length < 5) answers.push(await tenant.text("/p"));
  expect(answers.filter((text) => text !== "alive").length).toBeLessThanOrEqual(1);
});

test("a call that waits behind a cold start is answered, though the call that began it has left", async () => {
  const slow =
    'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000); module.exports = () => "loaded";';
  await tenant.deploy("left", { "index.js": slow }, { verify: "never", maxScale: 1 });
  const leaving = new AbortController();
  const first = tenant.call("/left", { signal: leaving.signal }).catch(() => {});
  await eventually(async () => expect(await service.podsOf(tenant.key("left"))).toHaveLength(1), 120_000);
  const second = tenant.text("/left");
  await Bun.sleep(500);
  leaving.abort();
  await first;
  expect(await second).toBe("loaded");
});

test("an always-on function's memory, labels and runtime change under load, and roll back", async () => {
  const node = { "index.js": 'module.exports = () => "node";' };
  const python = { "main.py": 'def main():\n    return "python"\n' };
  await tenant.deploy("on", node, { minScale: 1 });
  const changes: [object, object][] = [
    [node, { memoryMb: 192 }],
    [node, { memoryMb: 192, labels: { team: "a" } }],
    [python, { runtime: "python" }],
  ];
  const answers = new Set<string>();
  for (const [code, settings] of changes) {
    const stop = keepCalling(() => tenant.call("/on"));
    await tenant.deploy("on", code, { minScale: 1, ...settings });
    for (const answer of await stop()) answers.add(answer);
  }
  expect([...answers]).toEqual(["200 node", "200 python"]);
  expect((await tenant.api("POST /functions/on/rollback")).body).toMatchObject({
    min_scale: 1,
    memory_mb: 192,
  });
  expect(await tenant.text("/on")).toBe("node");
  const pods = await service.podsOf(tenant.key("on"));
  expect(pods.filter(({ metadata }) => metadata.labels.executorType === "newdeploy")).toHaveLength(1);
});

test("an always-on function's memory changes, though its old Deployment comes back", async () => {
  const code = (word) => ({ "index.js": `module.exports = () => "${word}";` });
  await tenant.deploy("back", code("old"), { minScale: 1 });
  const [store, { namespace }] = [await clusterStore(), tenant];
  const [{ metadata, spec }] = (
    await store.list(Deployments, { namespace, labels: { functionName: "back" } })
  ).items;
  const deploying = tenant.deploy("back", code("new"), { minScale: 1, memoryMb: 192 });
  // The executor does this for a call that still has the previous Function.
  while (await store.get(Deployments, metadata));
  const { name, labels, annotations } = metadata;
  await store.create(Deployments, { metadata: { namespace, name, labels, annotations }, spec });
  await deploying;
  expect(await tenant.text("/back")).toBe("new");
});

test("the doctor, in a server's pod, checks everything and finds no failure", async () => {
  const { findings } = JSON.parse(await service.administer("doctor", "--json"));
  const others = findings.filter(({ status }) => status !== "ok");
  console.log(others.map(({ check, message }) => `${check}: ${message}`).join("\n"));
  expect(others.filter(({ status }) => status !== "warning")).toEqual([]);
});
