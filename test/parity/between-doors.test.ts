// What two doors make of one function in states that the parity suite does not pass through.

import { expect, test } from "bun:test";
import { HttpTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { startGate } from "../controller/gate.ts";
import { consoleApi } from "./api-doors.ts";
import { fissionProvider, slessProvider } from "./terraform-doors.ts";

const server = sharedServer();
const signUp = async () => V1.of(await server.tenant());

test("a Service that the console changed while it was switched off is always on again", async () => {
  const v1 = await signUp();
  await v1.apply("/services/s", { runtime: "nodejs", replicas: 0 }, handling("1"));
  await v1.tenant.api("PATCH /functions/s", { timeout_sec: 9 });
  expect(await v1.apply("/services/s", { replicas: 1 })).toMatchObject({ min_scale: 1, timeout_sec: 9 });
});

test("the console mends its own function after /v1 has failed to change it", async () => {
  const v1 = await signUp();
  const { tenant } = v1;
  await tenant.api("POST /functions", {
    name: "f",
    language: "nodejs",
    code: 'module.exports = () => "one"',
  });
  expect(await v1.apply("/functions/f", {}, { "index.js": "(;" })).toMatchObject({ phase: "Failed" });

  const mended = await tenant.api("PUT /functions/f/code", { code: 'module.exports = () => "two"' });
  expect(mended.body).toMatchObject({ status: "ready", buildError: null });
  expect(await v1.apply("/functions/f", { timeout_sec: 9 })).toMatchObject({ phase: "Ready" });
  expect(await tenant.text("/f")).toBe("two");
});

test("code that rollback_to holds back comes with a warning, and serves once that is removed", async () => {
  const v1 = await signUp();
  await v1.apply("/functions/f", { runtime: "nodejs", route: "/f" }, handling("1"));
  await v1.apply("/functions/f", { rollback_to: 1 });
  const { warnings } = await v1.apply("/functions/f", {}, handling("2"));
  expect([warnings, await v1.tenant.text("/f")]).toEqual([
    [expect.stringContaining("rollback_to keeps version 1")],
    "1",
  ]);

  const released = await v1.apply("/functions/f", { rollback_to: null });
  expect([released.warnings, await v1.tenant.text("/f")]).toEqual([undefined, "2"]);
});

test("the CLI does not claim that the operator will undo its deploy", async () => {
  const v1 = await signUp();
  await v1.apply("/functions/f", { runtime: "nodejs", route: "/f" }, handling("1"));
  const login = { SLESS_ENDPOINT: server.url, SLESS_API_TOKEN: v1.tenant.token };
  const { stderr } = await runSless(["deploy", scratchDirectory(handling("2")), "--name", "f"], login);
  expect(stderr).toStartWith("f is managed through /v1. If that is by Terraform,");
  expect(await v1.tenant.text("/f")).toBe("2");
});

describeWith(["terraform"], "under ignore_changes", () => {
  for (const door of [slessProvider, fissionProvider])
    test(`${door.name} keeps the secret values that it never knew`, async () => {
      const { tenant } = await signUp();
      const code = {
        "index.js":
          'module.exports = () => [process.env.S, require("fs").readFileSync(__dirname + "/b", "utf8")]',
      };
      const shared = { route: "/f", build_command: 'printf %s "$B" | wc -c > b' };
      await consoleApi.open(tenant).deploy({
        f: {
          ...shared,
          runtime: "nodejs",
          code,
          secret_env_vars: { S: "one" },
          build_env_vars: { B: "four" },
        },
      });
      const terraform = door.open(tenant);
      const lifecycle = { ignore_changes: ["secret_env_vars", "build_env_vars"] };
      terraform.declare({ f: { ...shared, runtime: "nodejs", code, lifecycle } });
      for (const timeout_sec of [7, 8]) {
        await terraform.deploy({ f: { timeout_sec } });
        expect(await (await tenant.call("/f")).json()).toEqual(["one", "4\n"]);
      }
      expect((await terraform.read(["f"])).f.drift).toEqual([]);
    });

  for (const door of [slessProvider, fissionProvider])
    test(`${door.name} keeps one secret value that the console rotates, and writes the others`, async () => {
      const { tenant } = await signUp();
      const terraform = door.open(tenant);
      const code = { "index.js": "module.exports = () => [process.env.A, process.env.B, process.env.C]" };
      const lifecycle = { ignore_changes: ['secret_env_vars["A"]'] };
      const secret_env_vars = { A: "first", B: "ours", C: "" };
      await terraform.deploy({ f: { runtime: "nodejs", route: "/f", code, secret_env_vars, lifecycle } });
      await tenant.api("PATCH /functions/f", { secret_env: { A: "rotated", B: "theirs", C: "theirs" } });
      for (const B of ["ours", "new"]) {
        await terraform.deploy({ f: { secret_env_vars: { ...secret_env_vars, B } } });
        expect(await (await tenant.call("/f")).json()).toEqual(["rotated", B, ""]);
        expect((await terraform.read(["f"])).f.drift).toEqual([]);
      }
    });
});

test("a rollback to a number serves that version however often it is sent, and refuses one that is not kept", async () => {
  const v1 = await signUp();
  await v1.publish("f", handling("1"));
  await v1.apply("/functions/f", {}, handling("2"));
  const rollBack = (version: number) => v1.tenant.api("POST /functions/f/rollback", { version });
  for (const _ of [1, 2]) expect((await rollBack(1)).body).toMatchObject({ version: 1 });
  expect(await rollBack(9)).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining("It keeps: 1, 2") },
  });
  expect(await v1.tenant.text("/f")).toBe("1");
});

const statusOf = async ({ tenant }: V1, path: string, method = "GET") =>
  (await tenant.call(path, { method })).status;

test("a change through /v1 waits for the console's, and keeps it", async () => {
  const v1 = await signUp();
  await using gate = startGate();
  await v1.apply("/functions/f", { runtime: "nodejs", route: "/f" }, handling("1"));
  const files = { ...handling("2"), ...gate.manifest("build") };
  await v1.tenant.api("PUT /functions/f/code", {
    files,
    settings: { private: true, secret_env: { S: "x" } },
  });
  await eventually(() => expect(gate.arrivals).toEqual(["build"]));

  const changed = v1.apply("/functions/f", { timeout_sec: 9 });
  await v1.send("GET /functions/f");
  gate.open();
  expect(await changed).toMatchObject({
    phase: "Ready",
    private: true,
    secret_env_names: ["S"],
    timeout_sec: 9,
  });
  expect(await v1.tenant.text("/f", { headers: v1.tenant.authorization })).toBe("2");
});

test("what /v1 shows as private is private, even if its deploy fails", async () => {
  const v1 = await signUp();
  await v1.apply("/functions/f", { runtime: "nodejs", route: "/f" }, handling("1"));
  const failed = await v1.apply("/functions/f", { private: true }, { "handler.js": "(;" });
  expect([failed.phase, failed.private, await statusOf(v1, "/f")]).toEqual(["Failed", true, 401]);
});

test("a route that the console gives a Service replaces its default one, and cannot be taken away there", async () => {
  const v1 = await signUp();
  await v1.apply("/services/s", { runtime: "nodejs" }, handling("1"));
  await v1.tenant.api("PATCH /functions/s", { route: "/only", methods: ["POST"] });
  expect([await statusOf(v1, "/only", "POST"), await statusOf(v1, "/s/x")]).toEqual([200, 404]);

  expect((await v1.tenant.api("PATCH /functions/s", { route: null })).body.error).toContain("s is a Service");
  await v1.apply("/services/s", { route: null });
  expect([await statusOf(v1, "/only", "POST"), await statusOf(v1, "/s/x")]).toEqual([404, 200]);
});

test("no Fission trigger reaches a job's own code, or a function that is switched off", async () => {
  const v1 = await signUp();
  const { tenant } = v1;
  await v1.apply("/jobs/job", { runtime: "nodejs", run_id: 1 }, handling("1"));
  await v1.apply("/functions/off", { runtime: "nodejs", replicas: 0, schedule: "@daily" }, handling("1"));
  for (const [name, functionref] of Object.entries({
    named: { type: "name", name: "job" },
    weighted: { type: "function-weights", name: "", functionweights: { off: 100 } },
  }))
    await tenant.store.create(HttpTriggers, {
      metadata: tenant.key(name),
      spec: { relativeurl: `/${name}`, methods: ["GET"], functionref },
    });
  await eventually(async () => expect(await statusOf(v1, "/weighted")).toBe(503));
  expect(await statusOf(v1, "/named")).toBe(404);

  const schedule = () => tenant.store.get(TimeTriggers, tenant.key("off-schedule"));
  await tenant.api("PATCH /functions/off", { timeout_sec: 9 });
  expect(await v1.apply("/functions/off", { replicas: 1 })).toMatchObject({ schedule: "@daily" });
  expect((await schedule()).spec.cron).toBe("@daily");
});

test("/v1 lists the console's functions only when asked to", async () => {
  const v1 = await signUp();
  await v1.apply("/functions/own", { runtime: "nodejs" });
  await v1.tenant.api("POST /functions", {
    name: "other",
    language: "nodejs",
    code: "module.exports = () => 1",
  });
  const names = async (query: string) =>
    (await v1.send(`GET /functions${query}`)).body.map(({ name }) => name);
  expect([await names(""), await names("?all=true")]).toEqual([["own"], ["other", "own"]]);
});
