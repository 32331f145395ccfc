// The console API's triggers and jobs, which are the same on every backend.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";

export const EVERY_SECOND = "* * * * * *";

export async function flip(tenant: Tenant, trigger: string, enabled: boolean) {
  const { status, body } = await tenant.api(`PATCH /triggers/${trigger}`, { enabled });
  expect(status, body.error).toBe(200);
  expect(body.enabled).toBe(enabled);
  return body;
}

export function answers(tenant: Tenant, path: string, status: number) {
  return eventually(async () => expect((await tenant.call(path)).status).toBe(status));
}

/** The latest run of the schedule with this name, once it has one that began after this time. */
export function runAfter(tenant: Tenant, name: string, time: number) {
  return eventually(async () => {
    const { body } = await tenant.api("GET /triggers?type=schedule");
    const { last_run } = body.find((schedule) => schedule.name === name);
    expect(Date.parse(last_run?.time)).toBeGreaterThan(time);
    return last_run;
  });
}

export function jobIs(tenant: Tenant, name: string, expected: object) {
  return eventually(async () => {
    const { body } = await tenant.api(`GET /jobs/${name}`);
    expect(body).toMatchObject(expected);
    return body;
  }, 240_000);
}

export function backgroundSuite(newTenant: () => Promise<Tenant>) {
  test("a function's own route and schedule are switched off, stay so through a change, and resume", async () => {
    const v1 = await V1.of(await newTenant());
    const { tenant } = v1;
    await v1.apply("/functions/f", { runtime: "nodejs", route: "/f", schedule: EVERY_SECOND }, handling("1"));
    await v1.apply("/triggers/clock", { type: "cron", function_ref: "f", schedule: EVERY_SECOND });
    const own = await runAfter(tenant, "f", 0);
    const calls = async (query: string) =>
      (await tenant.api(`GET /functions/f/invocations?${query}`)).body.items;
    expect(await calls(`request_id=${own.request_id}`)).toMatchObject([{ trigger_name: "f-schedule" }]);

    await flip(tenant, "route/f", false);
    expect(await flip(tenant, "schedule/f", false)).toMatchObject({ cron: EVERY_SECOND, next_runs: [] });
    await answers(tenant, "/f", 404);
    await v1.apply("/functions/f", { route: "/g", env_vars: { A: "1" } });
    expect((await tenant.api("GET /triggers")).body).toMatchObject([
      { kind: "route", path: "/g", enabled: false },
      { kind: "schedule", enabled: false },
      { kind: "trigger", name: "clock", enabled: true },
    ]);
    await answers(tenant, "/g", 404);
    expect(await v1.send("POST /services", { name: "rival", runtime: "nodejs", route: "/g" })).toMatchObject({
      status: 409,
    });

    // The other schedule shows that times have come and gone meanwhile.
    const from = new Date((await runAfter(tenant, "clock", Date.now())).time);
    const until = new Date((await runAfter(tenant, "clock", from.getTime() + 1000)).time);
    await flip(tenant, "schedule/f", true);
    await runAfter(tenant, "f", Date.now());
    expect(await calls(`trigger_name=f-schedule&since=${from.toJSON()}&until=${until.toJSON()}`)).toEqual([]);
    await flip(tenant, "route/f", true);
    await answers(tenant, "/g", 200);

    await flip(tenant, "route/f", false);
    await v1.apply("/functions/f", { route: null, schedule: null });
    await v1.apply("/functions/f", { route: "/h" });
    await answers(tenant, "/h", 200);
    await tenant.api("DELETE /triggers/trigger/clock");
  });

  test("a Service's default route and a trigger's route each have a switch", async () => {
    const v1 = await V1.of(await newTenant());
    const { tenant } = v1;
    await v1.apply("/services/s", { runtime: "nodejs" }, handling("1"));
    expect(await flip(tenant, "service/s", false)).toMatchObject({ path: "/s/*", methods: ["*"] });
    await answers(tenant, "/s/a", 404);
    await v1.apply("/triggers/web", { type: "http", function_ref: "s" });
    await answers(tenant, "/s/a", 200);
    await flip(tenant, "trigger/web", false);
    await answers(tenant, "/s/a", 404);
    expect((await v1.send("GET /triggers/web")).body.enabled).toBe(false);
    await flip(tenant, "service/s", true);
    await answers(tenant, "/s/a", 200);

    await v1.apply("/services/s", { route: "/own" });
    expect((await tenant.api("GET /triggers")).body.map(({ kind }) => kind)).toEqual(["route", "trigger"]);
  });

  test("a job keeps each run with its result or cause and its lines, and is run again only once", async () => {
    const v1 = await V1.of(await newTenant());
    const { tenant } = v1;
    const code = handling("console.log('Got', event.n), event.n.toFixed()");
    await v1.apply("/functions/f", { runtime: "nodejs" }, code);
    await v1.apply("/jobs/j", { function_ref: "f", run_id: 1 });
    await v1.apply("/jobs/j", { event_json: '{"n": 7}' });
    const failed = { run_id: 1, state: "failed", function: "f", error: expect.stringContaining("toFixed") };
    expect((await tenant.api("GET /jobs")).body).toMatchObject([
      { name: "j", function: "f", phase: "Failed", message: null, next_run_id: 2, last_run: failed },
    ]);

    expect(await tenant.api("POST /jobs/j/runs", { run_id: 2 })).toMatchObject({ status: 202 });
    expect(await tenant.api("POST /jobs/j/runs", { run_id: 2 })).toMatchObject({ status: 409 });
    const { last_run } = await jobIs(tenant, "j", { phase: "Succeeded", next_run_id: 3 });
    expect(await tenant.api("POST /jobs/j/runs", { run_id: 2 })).toMatchObject({ status: 409 });
    await eventually(async () => {
      const { items } = (await tenant.api("GET /jobs/j/runs")).body;
      expect(items).toMatchObject([{ run_id: 2, state: "succeeded", result: '"7"' }, failed]);
      const ofRun = async (part: string) =>
        (await tenant.api(`GET /functions/f/${part}?request_id=${last_run.request_id}`)).body.items;
      expect(await ofRun("logs")).toMatchObject([{ line: "Got 7" }]);
      expect(await ofRun("invocations")).toMatchObject([{ trigger: "job", trigger_name: "j" }]);
    });
    expect((await tenant.api("GET /audit?target=j")).body.items[0]).toMatchObject({
      action: "job.run",
      changes: ["run_id=2"],
    });

    await v1.send("DELETE /jobs/j");
    await eventually(async () => expect((await v1.send("GET /jobs/j")).status).toBe(404));
    await v1.apply("/jobs/j", { function_ref: "f" });
    expect((await tenant.api("GET /jobs/j/runs")).body.items).toEqual([]);
  });
}
