// What the console and the CLI need to say what a rollback, a clone or a delete will do.
import { expect, test } from "bun:test";
import { Canaries, HttpTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { runSless, sharedServer, type Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { change } from "./versions.suite.ts";

const server = sharedServer({ REAPER_INTERVAL: "1s" });

const saying = (word: unknown) => ({ "index.js": `module.exports = () => "${word}";\n` });

const weighted = (tenant: Tenant, name: string, functionweights: Record<string, number>) =>
  tenant.store.create(HttpTriggers, {
    metadata: tenant.key(name),
    spec: {
      relativeurl: `/${name}`,
      methods: ["GET"],
      functionref: { type: "function-weights", name: "", functionweights },
    },
  });

test.concurrent("a diff has files and settings, and no value that is or became a secret", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", saying(1), {
    env: { MODE: "a", KEY: "hush-1" },
    secretEnv: { SAME: "hush-2", OTHER: "hush-3" },
  });
  await tenant.deploy("f", saying(2), {
    memoryMb: 128,
    env: { MODE: "b" },
    secretEnv: { SAME: "hush-2", OTHER: "hush-4" },
  });
  await tenant.deploy("f", saying(2), { secretEnv: { KEY: "hush-1" } });
  const { body } = await tenant.api("GET /functions/f/diff?from=1&to=2");
  expect(body.settings).toEqual([
    { name: "memory_mb", change: "changed", is_secret: false, from: 256, to: 128 },
    { name: "env.KEY", change: "removed", is_secret: true, from: null, to: null },
    { name: "env.MODE", change: "changed", is_secret: false, from: "a", to: "b" },
    { name: "secret_env.OTHER", change: "changed", is_secret: true, from: null, to: null },
  ]);
  expect(body.files).toMatchObject([
    {
      path: "index.js",
      hunks: [{ lines: ['-module.exports = () => "1";', '+module.exports = () => "2";'] }],
    },
  ]);
  expect(JSON.stringify(await tenant.api("GET /functions/f/diff?from=3&to=1"))).not.toContain("hush");
  expect((await tenant.api("GET /functions/f/diff?from=1&to=9")).body.error).toContain("no version 9");
  expect((await tenant.api("GET /functions/f/diff?from=1")).status).toBe(400);
});

test.concurrent("after a failed build the CLI's rollback keeps the version that serves, and else says what changed", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", saying(1), { env: { MODE: "a" } });
  await tenant.deploy("f", saying(2), { memoryMb: 128 });
  expect((await tenant.settled("f")).rollback_version).toBe(1);
  await tenant.api("PATCH /functions/f/code", { files: {}, settings: { build_command: "exit 1" } });
  expect(await tenant.settled("f")).toMatchObject({ status: "failed", rollback_version: 2 });
  expect((await runSless(["rollback", "f"], tenant.variables)).stdout).toStartWith(
    "f serves version 2.\nThe deploy that failed never replaced it.",
  );
  expect(await tenant.text("/f")).toBe("2");
  expect((await runSless(["rollback", "f", "--to", "1"], tenant.variables)).stdout).toStartWith(
    "f serves version 1.\n  code (index.js)\n  memory_mb: 128 -> 256\n  env.MODE: added\nWhat failed",
  );
});

test.concurrent("a rollout shows the calls of its step, and the time that is left of it", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", saying(1));
  expect((await tenant.api("GET /functions/f/rollout")).body).toEqual({ rollout: null });
  const rollout = { steps: [100], interval: "1h" };
  await tenant.api("PUT /functions/f/code", { files: saying(2), settings: { rollout } });
  await eventually(async () => expect(await tenant.text("/f")).toBe("2"));
  await eventually(async () => {
    const { rollout } = (await tenant.api("GET /functions/f/rollout")).body;
    expect(rollout).toMatchObject({
      version: 2,
      state: "running",
      step: 0,
      in_step: { calls: 1, errors: 0 },
    });
    expect(rollout.step_left_sec).toBeWithin(3000, 3601);
  });
  expect((await tenant.api("GET /functions/f")).body.rollback_version).toBe(1);
});

test.concurrent("what depends on a function is listed, and a route that it shares outlives it", async () => {
  const tenant = await server.tenant();
  const v1 = await V1.of(tenant);
  await tenant.deploy("f", saying("f"), { schedule: "@yearly" });
  await tenant.deploy("g", saying("g"), { onFailure: "f", canInvoke: ["f"] });
  await weighted(tenant, "shared", { f: 100, g: 0 });
  await weighted(tenant, "alone", { f: 100 });
  await tenant.store.create(Canaries, {
    metadata: tenant.key("slow"),
    spec: {
      trigger: "shared",
      oldfunction: "f",
      newfunction: "g",
      weightincrement: 10,
      duration: "1h",
      failurethreshold: 10,
    },
  });
  await tenant.store.create(TimeTriggers, {
    metadata: tenant.key("yearly"),
    spec: { cron: "@yearly", functionref: { type: "name", name: "f" } },
  });
  await v1.send("POST /triggers", { name: "t", type: "queue", queue: "orders", function_ref: "f" });
  await v1.send("POST /jobs", { name: "j", function_ref: "f" });
  const listedFor = async (caller: Tenant) =>
    (await caller.api("GET /functions/f/dependents")).body.items.map((item) => Object.values(item));
  await eventually(async () =>
    expect(await listedFor(tenant)).toEqual([
      ["route", "/alone", "removed"],
      ["route", "/shared", "rerouted", { g: 100 }],
      ["schedule", "yearly", "removed"],
      ["canary", "slow", "removed"],
      ["queue", "orders", "orphaned"],
      ["job", "j", "orphaned"],
      ["on_failure", "g", "orphaned"],
      ["can_invoke", "g", "orphaned"],
    ]),
  );
  const limited = await listedFor(await tenant.withKey({ scopes: ["deploy"], functions: ["f"] }));
  expect(limited.map(([, name, , weights]) => name ?? weights)).toEqual(Array(8).fill(undefined));

  expect(await runSless(["delete", "f"], tenant.variables)).toMatchObject({
    stdout: "Deleted f.\n",
    stderr: expect.stringContaining("The route /shared gives its calls to its other functions."),
  });
  await eventually(async () => expect(await tenant.text("/shared")).toBe("g"));
  expect((await tenant.stored()).filter((name) => /^(httptriggers|canaryconfigs)/.test(name))).toEqual([
    "httptriggers/g-route",
    "httptriggers/shared",
  ]);
});

test.concurrent("a route that it shares outlives a function that expires", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("g", saying("g"));
  await weighted(tenant, "shared", { f: 50, g: 50 });
  await tenant.deploy("f", saying("f"));
  await tenant.api("PATCH /functions/f", { ttl: "1s" });
  await eventually(async () => {
    const { spec } = await tenant.store.get(HttpTriggers, tenant.key("shared"));
    expect([spec.functionref.functionweights, await tenant.text("/shared")]).toEqual([{ g: 100 }, "g"]);
  });
});

test.concurrent("a clone has the route that is asked for, or one like the original's, whoever gave it that", async () => {
  const tenant = await server.tenant();
  await (await V1.of(tenant)).publish("f", handling("1"));
  await tenant.deploy("g", saying(1), { route: { url: "/users/{id}", methods: ["PUT"] } });
  await change(tenant, "PUT /functions/g/code", { files: saying(2), no_traffic: true });
  const clone = async (name: string, body: object) => {
    const { route, methods } = await change(tenant, `POST /functions/${name}/clone`, body);
    return [route, ...methods];
  };
  expect(await clone("f", { name: "a" })).toEqual(["/a/*", "*"]);
  expect(await clone("g", { name: "b", route: "/b/{id}" })).toEqual(["/b/{id}", "PUT"]);
  expect(await clone("g", { name: "c", route: null })).toEqual([null]);
  expect((await tenant.api("POST /functions/g/clone", { name: "d", route: "/b/{id}" })).body.code).toBe(
    "route_taken",
  );
});

test.concurrent("unasked, a clone opens nothing that its original has closed", async () => {
  const tenant = await server.tenant();
  const clone = (name: string) => change(tenant, `POST /functions/${name}/clone`, { name: `${name}-copy` });
  await tenant.deploy("off", saying(1));
  await tenant.api("PATCH /triggers/route/off", { enabled: false });
  expect(await clone("off")).toMatchObject({ route: null });

  await tenant.deploy("hidden", saying(1), { route: undefined });
  await tenant.store.create(HttpTriggers, {
    metadata: tenant.key("hook"),
    spec: { relativeurl: "/hard-to-guess", methods: ["POST"], functionref: { type: "name", name: "hidden" } },
  });
  expect(await clone("hidden")).toMatchObject({ route: null });

  const v1 = await V1.of(tenant);
  await v1.publish("closing", handling("1"));
  await v1.apply("/functions/closing", { private: true }, { "handler.js": "throw new Error();" });
  expect(await clone("closing")).toMatchObject({ route: "/closing-copy/*", private: true });
});
