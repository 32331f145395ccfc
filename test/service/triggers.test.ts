import { expect, test } from "bun:test";
import { HttpTriggers, QueueTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import {
  answers,
  backgroundSuite,
  EVERY_SECOND,
  flip,
  jobIs,
  runAfter,
} from "../controller/background.suite.ts";

const server = sharedServer();
const functionref = { type: "name", name: "f" } as const;
const refused = (status: number, cause: string) => ({
  status,
  body: { error: expect.stringContaining(cause) },
});

async function tenantWith(...names: string[]) {
  const tenant = await server.tenant();
  for (const name of names) await tenant.deploy(name, { "index.js": `module.exports = () => "${name}";` });
  return tenant;
}

backgroundSuite(() => server.tenant());

test("Fission's triggers are listed and switched, and keep their definitions through their owner's edits", async () => {
  const tenant = await tenantWith("f");
  const { store } = tenant;
  const mqt = { functionref, topic: "orders", mqtkind: "keda", messageQueueType: "rabbitmq" };
  await store.create(HttpTriggers, {
    metadata: tenant.key("web"),
    spec: { functionref, prefix: "/web", methods: ["GET"] },
  });
  await store.create(TimeTriggers, { metadata: tenant.key("tick"), spec: { functionref, cron: "@yearly" } });
  await store.create(QueueTriggers, { metadata: tenant.key("reader"), spec: mqt });
  await store.create(QueueTriggers, {
    metadata: tenant.key("topic"),
    spec: { ...mqt, messageQueueType: "kafka" },
  });
  const switched = ["httptrigger/web", "timetrigger/tick", "messagequeuetrigger/reader"];
  for (const trigger of switched) await flip(tenant, trigger, false);
  await modify(store, TimeTriggers, tenant.key("tick"), ({ spec }) =>
    Object.assign(spec, { cron: EVERY_SECOND }),
  );
  await modify(store, HttpTriggers, tenant.key("web"), ({ spec }) => spec.methods.push("PUT"));
  expect((await store.get(TimeTriggers, tenant.key("tick"))).spec.cron).toBe(EVERY_SECOND);
  expect((await tenant.api("GET /triggers?function=f")).body).toMatchObject([
    { kind: "route", name: "f", enabled: true },
    { name: "reader", queue: "orders", broker: null, enabled: false },
    { name: "tick", cron: EVERY_SECOND, enabled: false, history: "read", last_run: null },
    { name: "topic", broker: "kafka", no_switch: "not_run" },
    { name: "web", path: "/web/*", methods: ["GET", "PUT"], enabled: false },
  ]);
  expect(await tenant.api("PATCH /triggers/messagequeuetrigger/topic", { enabled: false })).toMatchObject(
    refused(409, "does not run"),
  );
  expect(await tenant.api("DELETE /triggers/httptrigger/web")).toMatchObject(
    refused(409, "where it was made"),
  );
  await answers(tenant, "/web/a", 404);

  // A queue can be deleted only once nothing reads it.
  await eventually(async () =>
    expect((await tenant.api("DELETE /queues/orders")).status).toBeOneOf([204, 404]),
  );
  const { id } = (await tenant.api("POST /queues/orders/messages", "{}")).body;
  expect((await tenant.api("GET /queues")).body).toMatchObject([{ name: "orders", waiting: 1 }]);
  for (const trigger of switched) await flip(tenant, trigger, true);
  await answers(tenant, "/web/a", 200);
  await runAfter(tenant, "tick", 0);
  await eventually(async () =>
    expect((await tenant.api(`GET /functions/f/invocations?request_id=${id}`)).body.items).toHaveLength(1),
  );
  await flip(tenant, "timetrigger/tick", false);
});

test("a weighted route is one route of both its functions, and leads to none that is switched off", async () => {
  const tenant = await tenantWith("f", "g");
  const weighted = { type: "function-weights", name: "", functionweights: { f: 25, g: 75 } } as const;
  await tenant.store.create(HttpTriggers, {
    metadata: tenant.key("split"),
    spec: { functionref: weighted, prefix: "/f", methods: ["GET"] },
  });
  expect(
    (await tenant.api("GET /triggers?function=g")).body.find(({ name }) => name === "split").targets,
  ).toEqual([
    { function: "f", percent: 25 },
    { function: "g", percent: 75 },
  ]);
  await flip(tenant, "route/f", false);
  await answers(tenant, "/f", 404);
  await answers(tenant, "/f/more", 200);

  const limited = await tenant.withKey({ scopes: ["deploy"], functions: ["g"] });
  expect((await limited.api("GET /triggers")).body).toMatchObject([{ name: "g" }]);
  for (const trigger of ["httptrigger/split", "route/f"])
    expect((await limited.api(`PATCH /triggers/${trigger}`, { enabled: true })).status).toBe(403);
  expect((await limited.api("POST /triggers", { type: "queue", function: "f", queue: "a" })).status).toBe(
    403,
  );
  await flip(limited, "route/g", false);
  await flip(tenant, "httptrigger/split", false);
  await answers(tenant, "/f/more", 404);
});

test("queue triggers and further schedules are added, named, audited and removed", async () => {
  const long = "f".repeat(50);
  const tenant = await tenantWith("f", long);
  const add = (fields: object) => tenant.api("POST /triggers", { type: "queue", function: "f", ...fields });
  expect(await add({ queue: "New_orders." })).toMatchObject({
    status: 201,
    body: { kind: "trigger", name: "f-new-orders", max_retries: 5, managed_by: "console" },
  });
  expect((await add({ queue: "new.orders", max_retries: 0 })).body.name).toStartWith("f-new-orders-");
  expect((await add({ function: long, type: "schedule", cron: "@yearly" })).body.next_runs).toHaveLength(3);
  expect(await add({ queue: "New_orders." })).toMatchObject(refused(409, "already"));
  expect(await add({ queue: "async:f" })).toMatchObject(refused(400, "queue: "));
  expect(await add({ type: "schedule", cron: "soon" })).toMatchObject(refused(400, "cron: "));
  expect(await add({ function: "absent", queue: "a" })).toMatchObject(refused(404, "absent"));
  expect(await tenant.api("PATCH /triggers/trigger/f-new-orders", {})).toMatchObject(
    refused(400, "enabled: "),
  );

  await flip(tenant, "trigger/f-new-orders", false);
  expect(await tenant.api("DELETE /triggers/trigger/f-new-orders")).toMatchObject({ status: 200 });
  expect((await tenant.api("GET /triggers?type=queue")).body).toMatchObject([{ queue: "new.orders" }]);
  expect((await tenant.api("GET /audit?target=f-new-orders")).body.items).toMatchObject([
    { action: "trigger.delete" },
    { action: "trigger.update", changes: ["queue.enabled=false"] },
    { action: "trigger.create", changes: ["function=f", "queue=New_orders."] },
  ]);
});

test("a job that could not start says why, and keeps its run id for the next try", async () => {
  const v1 = await V1.of(await server.tenant());
  const { tenant } = v1;
  await v1.apply("/functions/f", { runtime: "nodejs", replicas: 0 }, handling("1"));
  await v1.apply("/jobs/j", { function_ref: "f", run_id: 4 });
  await jobIs(tenant, "j", {
    phase: "Failed",
    message: expect.stringContaining("switched off"),
    last_run: null,
    next_run_id: 4,
  });
  await v1.apply("/functions/f", { replicas: 1 });
  const limited = await tenant.withKey({ scopes: ["deploy"], functions: ["j"] });
  expect((await limited.api("GET /jobs")).body).toEqual([]);
  expect((await limited.api("POST /jobs/j/runs")).status).toBe(403);
  expect((await tenant.api("POST /jobs/j/runs")).status).toBe(202);
  await jobIs(tenant, "j", { phase: "Succeeded", last_run: { run_id: 4, result: "1" } });
});

test("a schedule's last run may be a skip, which has its cause", async () => {
  const v1 = await V1.of(await server.tenant());
  await v1.apply("/functions/f", { runtime: "nodejs", replicas: 0, schedule: EVERY_SECOND }, handling("1"));
  await eventually(async () => {
    const [{ last_run }] = (await v1.tenant.api("GET /triggers")).body;
    expect(last_run).toMatchObject({ skipped: true, error: expect.stringContaining("switched off") });
  });
  await flip(v1.tenant, "schedule/f", false);
});

test("a run's cause is what the handler threw, in any style, and failed code holds it back only until a rollback", async () => {
  const v1 = await V1.of(await server.tenant());
  const { tenant } = v1;
  const throwing = (text: string) => `module.exports = (req, res) => { throw new Error("${text}"); };`;
  for (const text of ["first", "second"]) await tenant.deploy("f", { "index.js": throwing(text) });
  const manifest = JSON.stringify({ scripts: { install: "exit 1" } });
  await tenant.api("PATCH /functions/f/code", { files: { "package.json": manifest } });
  await tenant.settled("f");
  expect((await v1.apply("/jobs/j", { function_ref: "f", run_id: 1 })).job_message).toContain(
    "did not deploy",
  );
  await tenant.api("POST /functions/f/rollback", { version: 1 });
  await tenant.api("POST /jobs/j/runs");
  await jobIs(tenant, "j", { last_run: { run_id: 1, error: "Error: first" } });
});
