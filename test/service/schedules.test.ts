// Schedules under `sless up`, as a tenant sees them.
import { describe, expect, test } from "bun:test";
import { TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, Server, sharedServer, type Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { causes } from "#triggers/schedule-plan.ts";
import { startGate } from "../controller/gate.ts";

const server = sharedServer({ SLESS_CONCURRENCY_LIMIT: "1" });
const NEVER = "0 0 31 2 *";
const OK = { "index.js": "module.exports = async () => ({ status: 200, body: '' });" };

const historyOf = async (tenant: Tenant, name: string) =>
  (await tenant.api(`GET /functions/${name}/invocations?limit=1000`)).body.items.reverse();

const recorded = (tenant: Tenant, name: string, fields: object) =>
  eventually(async () =>
    expect(await historyOf(tenant, name)).toContainEqual(
      expect.objectContaining({ trigger: "timer", ...fields }),
    ),
  );

const skipped = (tenant: Tenant, name: string, cause: string, fields: object = {}) =>
  recorded(tenant, name, { skipped: true, error: expect.stringContaining(cause), ...fields });

const timer = (tenant: Tenant, name: string, spec: object) =>
  tenant.store.create(TimeTriggers, {
    metadata: tenant.key(name),
    spec: { cron: "* * * * * *", functionref: { type: "name", name: "f" }, ...spec },
  });

describe.concurrent("schedules", () => {
  test("a time trigger follows its edits, and stops when deleted; far-off and impossible ones get no call", async () => {
    const tenant = await server.tenant();
    const code = `module.exports = async ({ request }) => {
      console.log([request.get("x-fission-timer-name"), request.method, request.url].join(" "));
      return { status: 200, body: "" };
    };`;
    // The first is further off than a JavaScript timer can wait, which would make it fire at once.
    await timer(tenant, "far", { cron: "@every 9000h" });
    await timer(tenant, "never", { cron: NEVER });
    await timer(tenant, "edited", { cron: "@yearly" });
    await tenant.deploy("f", { "index.js": code });
    const edit = (spec: object) =>
      modify(tenant.store, TimeTriggers, tenant.key("edited"), (trigger) =>
        Object.assign(trigger.spec, spec),
      );
    const lines = async () => (await tenant.api("GET /functions/f/logs")).body.items.map(({ line }) => line);

    await edit({ cron: "@every 1s" });
    await eventually(async () => expect(await lines()).toContain("edited POST /"));
    await edit({ method: "PUT", subpath: "/é" });
    await eventually(async () => expect(await lines()).toContain("edited PUT /%C3%A9"));
    await tenant.store.delete(TimeTriggers, tenant.key("edited"));
    await timer(tenant, "clock", {});
    const lastNames = async () => (await historyOf(tenant, "f")).slice(-3).map((call) => call.trigger_name);
    await eventually(async () => expect(await lastNames()).toEqual(["clock", "clock", "clock"]));
    expect((await lines()).join()).not.toMatch(/far|never/);
    await tenant.store.delete(TimeTriggers, tenant.key("clock"));
  });

  test("a time waits at the tenant's limit, and one during a run is skipped; last_schedule_time moves for runs alone", async () => {
    await using gate = startGate();
    const v1 = await V1.of(await server.tenant());
    const { tenant } = v1;
    await v1.apply("/functions/f", { runtime: "nodejs" }, handling("1"));
    await v1.apply("/functions/slow", { runtime: "nodejs", schedule: "@every 1s" }, gate.handler("slow"));
    await skipped(tenant, "slow", causes.running, { trigger_name: "slow-schedule" });

    await v1.apply("/triggers/t", { type: "cron", function_ref: "f", schedule: "@every 1s" });
    await skipped(tenant, "f", causes.waiting, { trigger_name: "t" });
    const lastTime = async () => (await v1.send("GET /triggers/t")).body.last_schedule_time;
    expect([gate.arrivals, await lastTime()]).toEqual([["slow"], null]);
    expect((await tenant.api("GET /usage")).body).toMatchObject({ calls: 0, errors: 0, gb_seconds: 0 });

    gate.open();
    await recorded(tenant, "f", { skipped: false, status: 200 });
    await eventually(async () => expect(await lastTime()).toBeString());
    for (const path of ["/triggers/t", "/functions/slow"]) await v1.send(`DELETE ${path}`);
  });

  test("the times of a function that is off, and of a suspended tenant, are skipped until that ends", async () => {
    const v1 = await V1.of(await server.tenant());
    const { tenant } = v1;
    const administer = (verb: string) =>
      runSless(["tenants", verb, tenant.namespace, "--data-dir", server.dataDirectory]);
    await v1.apply("/functions/f", { runtime: "nodejs", replicas: 0, schedule: "@every 1s" }, handling("1"));
    const trigger = await v1.apply("/triggers/t", { type: "cron", function_ref: "f", schedule: "@every 1s" });
    expect(trigger).toMatchObject({ active: false, message: expect.stringContaining("switched off") });
    const expectBoth = (check: (fields: object) => Promise<void>) =>
      Promise.all(["f-schedule", "t"].map((trigger_name) => check({ trigger_name })));
    await expectBoth((fields) => skipped(tenant, "f", causes.off, fields));
    expect((await v1.send("GET /triggers/t")).body.last_schedule_time).toBeNull();

    expect(await administer("suspend")).toMatchObject({ status: 0 });
    // A suspended tenant cannot read its history, so there is nothing to wait for but a time itself.
    await Bun.sleep(1500);
    expect(await administer("resume")).toMatchObject({ status: 0 });
    await expectBoth((fields) => skipped(tenant, "f", causes.suspended, fields));
    await v1.apply("/functions/f", { replicas: 1 });
    await expectBoth((fields) => recorded(tenant, "f", { status: 200, ...fields }));
    for (const path of ["/triggers/t", "/functions/f"]) await v1.send(`DELETE ${path}`);
  });

  test("7 is Sunday, and a date that never comes gets a warning through every door", async () => {
    const v1 = await V1.of(await server.tenant());
    const { tenant } = v1;
    const warnings = [expect.stringContaining(`"${NEVER}" never runs`)];
    const deploy = ["deploy", scratchDirectory(OK), "--name", "f", "--schedule", NEVER];
    const { status, stderr } = await runSless(deploy, tenant.variables);
    expect([status, stderr.match(/Warning: .*/g)]).toEqual([0, warnings]);
    expect((await tenant.api("PATCH /functions/f", { timeout_sec: 9 })).body).toMatchObject({
      warnings,
      schedule: { cron: NEVER, next_runs: [] },
    });
    expect(await tenant.deploy("g", OK, { schedule: NEVER })).toMatchObject({ warnings });
    const fields = { runtime: "nodejs", schedule: NEVER };
    expect(await v1.apply("/functions/h", fields, handling("1"))).toMatchObject({ warnings });
    expect(await v1.apply("/triggers/t", { type: "cron", function_ref: "h", schedule: NEVER })).toMatchObject(
      { warnings },
    );

    const { body } = await tenant.api("PATCH /functions/f", { schedule: "0 9 * * 7" });
    expect([body.warnings, body.schedule.cron]).toEqual([undefined, "0 9 * * 7"]);
    expect(body.schedule.next_runs.map((time) => new Date(time).getUTCDay())).toEqual([0, 0, 0]);
    expect((await timer(tenant, "plain", { cron: "0 9 * * 6-7" })).spec.cron).toBe("0 9 * * 6-7");
  });

  test("after kill -9, every kind of schedule has its cut-off call and its lost times on record, and keeps its rhythm", async () => {
    await using own = await new Server().start();
    await using gate = startGate();
    const v1 = await V1.of(await own.tenant());
    const { tenant } = v1;
    const names = ["f-schedule", "trigger", "plain"];
    await v1.apply("/functions/rare", { runtime: "nodejs" }, handling("1"));
    await v1.apply("/triggers/rare", { type: "cron", function_ref: "rare", schedule: "@every 1h" });
    await tenant.deploy("own", OK, { schedule: "@every 1h" });
    const nextRuns = async () => [
      (await tenant.api("GET /functions/rare")).body.schedule.next_runs,
      (await tenant.api("GET /functions/own")).body.schedule.next_runs,
      (await tenant.api("GET /timetriggers")).body.find(({ name }) => name === "own-schedule").next_runs,
    ];
    const promised = await nextRuns();
    expect(promised[2]).toEqual(promised[1]);

    const schedule = "@every 1s";
    await v1.apply("/functions/f", { runtime: "nodejs", schedule }, gate.handler("run"));
    await v1.apply("/triggers/trigger", { type: "cron", function_ref: "f", schedule });
    await timer(tenant, "plain", { cron: schedule });
    await eventually(() => expect(gate.arrivals).toHaveLength(3));
    await own.stop("SIGKILL");
    gate.open();
    await Bun.sleep(2000);
    await own.start();

    for (const trigger_name of names) {
      await recorded(tenant, "f", { trigger_name, status: 200 });
      const records = (await historyOf(tenant, "f")).filter((call) => call.trigger_name === trigger_name);
      expect(records[0]).toMatchObject({ skipped: true, error: causes.lost });
      const skips = records.slice(0, records.findLastIndex(({ error }) => error?.includes(causes.down)) + 1);
      expect(skips.length).toBeGreaterThan(1);
      // Each record begins where the one before it ended.
      const starts = skips.map(({ time }) => Date.parse(time));
      const ends = skips.map(
        ({ error }, index) => starts[index] + 1000 * Number(/(\d+) times/.exec(error)?.[1] ?? 1),
      );
      expect(starts.slice(1)).toEqual(ends.slice(0, -1));
    }
    expect(await nextRuns()).toEqual(promised);
  });
});
