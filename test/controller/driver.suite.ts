// What a tenant sees of the sless API, whichever driver runs it.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { keepCalling, type Tenant } from "#test/server.ts";
import { handling, V1, zipOf } from "#test/v1.ts";

export interface Installation {
  newTenant(): Promise<Tenant>;
  /** What the platform keeps for the tenant's objects, to show that nothing is left. */
  leftovers(tenant: Tenant): Promise<string[]>;
}

const PYTHON = `import os
def handle(event, context):
    if event.get("fail"):
        raise ValueError("no " + os.environ["KEY"])
    print("handling", context.path)
    return {"event": event, "method": context["method"], "path": context.path, "query": context.query,
            "type": context.headers.get("content-type"), "key": os.environ["KEY"]}
`;
const NODE = `exports.handle = async (event, { method, path, query, headers }) => {
  if (event.fail) throw new Error("no " + process.env.KEY);
  console.log("handling", path);
  return { event, method, path, query, type: headers["content-type"] ?? null, key: process.env.KEY };
};`;

export function driverSuite(installation: Installation) {
  const signUp = async () => V1.of(await installation.newTenant());

  test.each([
    ["python3.11", { "handler.py": PYTHON }],
    ["nodejs20", { "handler.js": NODE }],
  ])("a %s function is made, uploaded, called with events, recorded and removed", async (runtime, code) => {
    const v1 = await signUp();
    const { tenant } = v1;
    const before = await installation.leftovers(tenant);
    const made = await v1.send("POST /functions", { name: "f", runtime, secret_env_vars: { KEY: "s3cret" } });
    expect(made).toMatchObject({ status: 201, body: { phase: "Pending", secret_env_names: ["KEY"] } });
    expect(await v1.send("POST /functions/f/upload", await zipOf(code))).toMatchObject({
      body: { phase: "Building" },
    });
    const ready = await v1.settled("/functions/f");
    expect(ready).toMatchObject({ phase: "Ready", message: null, image_ref: expect.any(String) });
    expect(JSON.stringify(ready)).not.toContain("s3cret");
    expect((await tenant.call("/f")).status).toBe(404);

    const trigger = await v1.apply("/triggers/web", { type: "http", function_ref: "f" });
    expect(trigger).toMatchObject({
      active: true,
      trigger_url: expect.stringContaining(`/fn/${tenant.namespace}/f`),
    });
    const form = { "content-type": "application/x-www-form-urlencoded" };
    const posted = await tenant.call("/f/a/b?x=1", { method: "PUT", headers: form, body: '{"é": [1]}' });
    expect(await posted.json()).toEqual({
      event: { é: [1] },
      method: "PUT",
      path: "/a/b",
      query: { x: "1" },
      type: form["content-type"],
      key: "s3cret",
    });
    expect(await (await tenant.call("/f")).json()).toMatchObject({
      event: {},
      method: "GET",
      path: "/",
      type: null,
    });
    expect((await tenant.call("/f", { method: "POST", body: "{" })).status).toBe(400);

    const thrown = await tenant.call("/f", { method: "POST", body: '{"fail": true}' });
    expect(thrown.status).toBe(500);
    expect((await thrown.text()) + JSON.stringify(thrown.headers)).not.toContain("s3cret");
    await eventually(async () => {
      expect((await v1.invocations("/functions/f"))[0]).toMatchObject({
        status: 500,
        error: expect.stringContaining("Error: no"),
      });
      expect(JSON.stringify((await tenant.api("GET /functions/f/logs")).body)).toContain("handling /a/b");
    });

    expect((await tenant.api("GET /functions")).body).toMatchObject([
      { name: "f", read_only: false, status: "ready", route: "/f" },
    ]);
    expect((await tenant.api("GET /functions/f")).body.code).toBe(Object.values(code)[0]);
    expect((await tenant.api("POST /functions/f/invoke", { a: 1 })).body.response_raw).toContain('{"a":1}');

    expect(await v1.apply("/triggers/web", { enabled: false })).toMatchObject({ active: false });
    await eventually(async () => expect((await tenant.call("/f")).status).toBe(404));
    for (const path of ["/triggers/web", "/functions/f"])
      expect((await v1.send(`DELETE ${path}`)).status).toBe(204);
    await eventually(async () => expect(await installation.leftovers(tenant)).toEqual(before), 60_000);
  });

  test("a service answers every call through an update and two failed ones, and can be switched off", async () => {
    const v1 = await signUp();
    const { tenant } = v1;
    const { url } = await v1.apply("/services/s", { runtime: "nodejs" }, handling('"one"'));
    expect(url).toEndWith(`/fn/${tenant.namespace}/s`);
    await eventually(async () => expect(await tenant.text("/s")).toBe('"one"'));
    const stop = keepCalling(() => tenant.call("/s"));

    const broken = await v1.apply("/services/s", {}, { "handler.js": "\nexports.handle = (;" });
    expect(broken).toMatchObject({ phase: "Failed", message: expect.stringContaining("handler.js, line 2") });
    const manifest = JSON.stringify({ scripts: { install: "echo the log && exit 1" } });
    const unbuilt = await v1.apply("/services/s", {}, { ...handling("0"), "package.json": manifest });
    expect(unbuilt).toMatchObject({ phase: "Failed", message: expect.stringContaining("the log") });
    expect(
      await v1.apply("/services/s", { env_vars: { WORD: "two" } }, handling("process.env.WORD")),
    ).toMatchObject({ phase: "Ready" });
    expect(await tenant.text("/s")).toBe('"two"');
    expect((await stop()).filter((answer) => !/^200 "(one|two)"$/.test(answer))).toEqual([]);

    await v1.apply("/services/s", { replicas: 0 });
    await eventually(async () => expect(await tenant.text("/s")).toContain("switched off"));
    await v1.send("DELETE /services/s");
  });

  test("a job runs once for each higher run id, and keeps its result or its failure", async () => {
    const v1 = await signUp();
    const sum = 'def handle(event):\n    return {"sum": sum(event["input"])}\n';
    const job = { runtime: "python", event_json: '{"input": [100, 200, 300]}' };
    expect(await v1.apply("/jobs/sum", job, { "handler.py": sum })).toMatchObject({ phase: "Skipped" });
    const first = await v1.apply("/jobs/sum", { run_id: 1 });
    expect(first).toMatchObject({ phase: "Succeeded", job_message: '{"sum":600}' });
    expect(await v1.apply("/jobs/sum", { run_id: 1, event_json: "{}" })).toMatchObject({
      job_name: first.job_name,
      job_message: '{"sum":600}',
    });
    expect(await v1.apply("/jobs/sum", { run_id: 2 })).toMatchObject({
      phase: "Failed",
      job_message: expect.stringContaining("KeyError"),
    });
    expect(await v1.apply("/jobs/sum", { run_id: 2 })).toMatchObject({ phase: "Failed" });
    await eventually(async () =>
      expect(await v1.invocations("/jobs/sum")).toMatchObject([
        { trigger: "job", status: 500 },
        { status: 200 },
      ]),
    );
    await v1.send("DELETE /jobs/sum");
  });

  test("a job and a cron trigger wait for their function, in whatever order they came", async () => {
    const v1 = await signUp();
    await v1.send("POST /jobs", { name: "f", function_ref: "f", run_id: 1, event_json: '{"n": 1}' });
    const cron = { type: "cron", function_ref: "f", schedule: "@every 1s" };
    expect(await v1.apply("/triggers/tick", cron)).toMatchObject({
      active: false,
      message: expect.stringContaining("no function"),
    });

    await v1.apply("/functions/f", { runtime: "nodejs" }, handling("event"));
    expect(await v1.settled("/jobs/f")).toMatchObject({ phase: "Succeeded", job_message: '{"n":1}' });
    await v1.send("DELETE /jobs/f");
    await eventually(async () => {
      expect((await v1.send("GET /triggers/tick")).body).toMatchObject({
        active: true,
        last_schedule_time: expect.any(String),
      });
      expect(await v1.invocations("/functions/f")).toContainEqual(
        expect.objectContaining({ trigger: "timer", trigger_name: "tick", status: 200 }),
      );
    }, 100_000);
    for (const path of ["/triggers/tick", "/functions/f"]) await v1.send(`DELETE ${path}`);
  });
}
