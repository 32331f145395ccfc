import { beforeAll, expect, test } from "bun:test";
import { Canaries, HttpTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer, type Tenant } from "#test/server.ts";

const server = sharedServer();
let tenant: Tenant;

const code = (name: string) => ({
  "index.js": `let timer = "";
    module.exports = async ({ request }) => {
      timer = request.get("x-fission-timer-name") ?? timer;
      const { status = 200, show } = request.query;
      const shown = { timer, request: [request.url, request.get("authorization")].join() };
      return { status: Number(status), body: shown[show] ?? "${name}" };
    };`,
});

beforeAll(async () => {
  tenant = await server.tenant();
  for (const name of ["old", "new"]) await tenant.deploy(name, code(name));
});

const route = (name: string, functionweights: Record<string, number>) =>
  tenant.store.create(HttpTriggers, {
    metadata: tenant.key(name),
    spec: {
      prefix: `/${name}`,
      methods: ["GET"],
      functionref: { type: "function-weights", name: "", functionweights },
    },
  });
const canary = (name: string) =>
  tenant.store.create(Canaries, {
    metadata: tenant.key(name),
    spec: {
      trigger: name,
      oldfunction: "old",
      newfunction: "new",
      weightincrement: 50,
      duration: "1s",
      failurethreshold: 10,
    },
  });
const progressOf = async (name: string) => ({
  ...(await tenant.store.get(HttpTriggers, tenant.key(name)))?.spec.functionref.functionweights,
  status: (await tenant.store.get(Canaries, tenant.key(name)))?.status?.status ?? "pending",
});
const answersAt = async (path: string) =>
  [...new Set(await Promise.all(Array.from({ length: 40 }, () => tenant.text(path))))].sort();

test("calls are shared by weight, and a weight of 0 gets none", async () => {
  await route("even", { old: 50, new: 50 });
  await route("one", { old: 0, new: 100 });
  expect([await answersAt("/even"), await answersAt("/one")]).toEqual([["new", "old"], ["new"]]);
  expect(await tenant.text("/even/a?show=request", { headers: tenant.authorization })).toBe(
    "/a?show=request,",
  );
  expect((await tenant.call("/even/v2/specialize")).status).toBe(404);
});

test("a private function closes the whole route, even with no weight and to its owner", async () => {
  await tenant.deploy("hidden", code("hidden"), { private: true });
  await route("mixed", { old: 100, hidden: 0 });
  for (const headers of [{}, tenant.authorization]) {
    const response = await tenant.call("/mixed", { headers });
    expect([response.status, (await response.json()).error]).toEqual([
      403,
      expect.stringContaining("cannot lead to a private function"),
    ]);
  }
});

test("a route with a function that is gone, or with no weight at all, is not found", async () => {
  await route("dangling", { old: 99, absent: 1 });
  await route("weightless", { old: 0 });
  for (const path of ["/dangling", "/weightless"]) expect((await tenant.call(path)).status).toBe(404);
});

test("a canary rolls back when the new function fails", async () => {
  await canary("bad");
  await route("bad", { old: 50, new: 50 });
  await eventually(async () => {
    await tenant.text("/bad?status=400");
    expect(await progressOf("bad")).toEqual({ old: 100, new: 0, status: "failed" });
  });
  expect(await answersAt("/bad")).toEqual(["old"]);
});

test("a canary waits for calls through its own route; it and timers carry on after a crash", async () => {
  await route("good", { old: 100, new: 0 });
  await route("beside", { new: 100 });
  await canary("good");
  const halfway = { old: 50, new: 50, status: "pending" };
  await eventually(async () => expect(await progressOf("good")).toEqual(halfway));
  await tenant.text("/beside?status=500");
  await tenant.text("/new?status=500");
  await Bun.sleep(1500);
  expect(await progressOf("good")).toEqual(halfway);

  await tenant.store.create(TimeTriggers, {
    metadata: tenant.key("tick"),
    spec: { cron: "@every 1s", functionref: { type: "name", name: "old" } },
  });
  await server.stop("SIGKILL");
  await server.start();
  await eventually(async () => {
    await tenant.text("/good");
    expect(await progressOf("good")).toEqual({ old: 0, new: 100, status: "succeeded" });
  });
  expect(await answersAt("/good")).toEqual(["new"]);
  await eventually(async () => expect(await tenant.text("/old?show=timer")).toBe("tick"));
});
