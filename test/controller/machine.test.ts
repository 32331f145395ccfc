import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { runSless, Server, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1, zipOf } from "#test/v1.ts";
import { driverSuite } from "./driver.suite.ts";
import { startGate } from "./gate.ts";

const server = sharedServer({ MAX_FUNCTIONS_PER_USER: "3" });
const signUp = async () => V1.of(await server.tenant());

async function leftovers(tenant: Tenant) {
  const uploads = new Bun.Glob(`uploads/${tenant.namespace}/**`).scanSync(tenant.server.dataDirectory);
  return [...(await tenant.stored()), ...uploads];
}

describeWith(["python3"], "the fission driver on one machine", () =>
  driverSuite({ newTenant: () => server.tenant(), leftovers }),
);

describe("the API", () => {
  test("only /ensure makes the namespace", async () => {
    const tenant = await server.tenant();
    const response = await fetch(`${server.url}/v1/namespaces/${tenant.namespace}/functions`, {
      headers: tenant.authorization,
    });
    expect([response.status, await response.text()]).toEqual([404, expect.stringContaining("/ensure")]);
  });

  const fn = { name: "f", runtime: "nodejs" };
  test.each([
    ["/functions", { runtime: "nodejs" }, "name: is required"],
    ["/functions", { ...fn, name: "F" }, "name: must be"],
    ["/functions", { ...fn, runtime: "cobol" }, "runtime: must be one of"],
    ["/functions", { ...fn, memory: 1 }, "memory: is not a known field"],
    ["/functions", { ...fn, memory_mb: 99_999 }, "memory_mb: is past the limit"],
    ["/functions", { ...fn, env_vars: { A: "1" }, secret_env_vars: { A: "2" } }, "secret_env_vars.A"],
    ["/services", { ...fn, secret_env_vars: { A: "x".repeat(70_000) } }, "SLESS_MAX_ENV_KB"],
    ["/services", [], "the body"],
    ["/triggers", { name: "t", type: "cron", function_ref: "f" }, "schedule: is required"],
    ["/triggers", { name: "t", type: "cron", function_ref: "f", schedule: "61 * * * *" }, "schedule:"],
    ["/triggers", { name: "t", type: "http", function_ref: "f", queue: "q" }, "queue: is only for"],
    ["/jobs", { name: "j", function_ref: "f", on_failure: "g" }, "on_failure: a job with function_ref"],
    ["/jobs", { name: "j" }, "function_ref: give either"],
    ["/jobs", { name: "j", function_ref: "f", event_json: "{" }, "event_json: must be valid JSON"],
    ["/jobs", { name: "j", function_ref: "f", timeout_sec: 99_999 }, "timeout_sec: is past the limit"],
  ])("a bad request to %s is refused by name, and leaves nothing (%#)", async (path, fields, cause) => {
    const v1 = await signUp();
    const { status, body } = await v1.send(
      `POST ${path}`,
      fields,
      path === "/functions" ? handling("1") : undefined,
    );
    expect([Math.floor(status / 100), body.error]).toEqual([4, expect.stringContaining(cause)]);
    expect(await leftovers(v1.tenant)).toEqual([]);
  });

  test("an upload may be a form; what was read can be written back; old code and secrets are discarded", async () => {
    const v1 = await signUp();
    await v1.publish("f", handling("1"), { secret_env_vars: { A: "one" } });
    const form = new FormData();
    form.set("file", new Blob([await zipOf(handling("process.env.A"))]), "any.zip");
    await v1.send("POST /functions/f/upload", form);
    const read = await v1.settled("/functions/f");
    expect(await v1.apply("/functions/f", read)).toEqual(read);
    expect((await v1.send("POST /functions/f/upload", new Uint8Array(9))).body.error).toContain("zip");

    const changed = await v1.apply("/functions/f", { secret_env_vars: { A: "two" } });
    expect(changed.secrets_revision).not.toBe(read.secrets_revision);
    expect(await v1.tenant.text("/f")).toBe('"two"');
    expect((await leftovers(v1.tenant)).filter((name) => /platform-env|\.zip/.test(name))).toEqual([
      expect.stringContaining("platform-env"),
    ]);
  });

  test("names, routes and the limit are shared with the console, even by requests that come at once", async () => {
    const v1 = await signUp();
    const { tenant } = v1;
    const create = (name: string, more = {}) =>
      tenant.api("POST /functions", { name, language: "nodejs", code: "module.exports = () => 1", ...more });
    const rivals = await Promise.all([
      create("f", { route: null }),
      v1.send("POST /functions", fn),
      v1.send("POST /services", fn),
    ]);
    expect(rivals.map(({ status }) => status).sort()).toEqual([201, 409, 409]);

    await v1.send("POST /services", { ...fn, name: "s" });
    expect(await create("c", { route: "/s" })).toMatchObject({ status: 409, body: { code: "route_taken" } });
    await create("c", { route: "/taken" });
    expect(
      (await v1.send("POST /triggers", { name: "t", type: "http", function_ref: "taken" })).body.code,
    ).toBe("route_taken");
    expect([(await create("d")).status, (await v1.send("POST /jobs", { ...fn, name: "d" })).status]).toEqual([
      429, 429,
    ]);
  });

  test("a declared function's Fission objects cannot be edited one by one", async () => {
    const v1 = await signUp();
    const { tenant } = v1;
    await v1.publish("f", handling("1"));
    const code = "module.exports = () => 2";
    const stored = await tenant.store.get(Functions, tenant.key("f"));
    const route = { relativeurl: "/f", methods: ["GET"], functionref: { type: "name", name: "g" } };
    const refused = await Promise.allSettled([
      tenant.deploy("g", { "index.js": code }, { managedBy: "operator" }),

      tenant.store.update(Functions, { ...stored, spec: { ...stored.spec, functionTimeout: 1 } }),
      tenant.store.delete(Packages, tenant.key("f-pkg")),
      tenant.store.create(HttpTriggers, { metadata: tenant.key("r"), spec: route }),
    ]);
    expect(refused.map(({ status }) => status)).not.toContain("fulfilled");
    expect(await tenant.text("/f")).toBe("1");
  });

  test("an update leaves a service's labels alone, since Fission selects its pods by them", async () => {
    const v1 = await signUp();
    const labelsAfter = async (result: string) => {
      await v1.apply("/services/s", { runtime: "nodejs" }, handling(result));
      return (await v1.tenant.store.get(Functions, v1.tenant.key("s"))).metadata.labels;
    };
    expect(await labelsAfter("1")).toEqual(await labelsAfter("2"));
  });

  test("a job that takes too long fails, and its error shows no secret", async () => {
    const v1 = await signUp();
    const code = handling("event.hang ? new Promise(() => {}) : Promise.reject(new Error(process.env.DSN))");
    const job = { runtime: "nodejs", run_id: 1, secret_env_vars: { DSN: "postgres://secret" } };
    expect((await v1.apply("/jobs/j", job, code)).job_message).toBe("Error: (secret)");
    const late = await v1.apply("/jobs/j", { run_id: 2, timeout_sec: 1, event_json: '{"hang": true}' });
    expect(late).toMatchObject({ phase: "Failed", job_message: expect.stringMatching(/1 ?s/) });
  });

  test("the administrator sees each function once, whether or not Fission has it", async () => {
    const v1 = await signUp();
    await v1.publish("deployed", handling("1"));
    await v1.send("POST /functions", { name: "without-code", runtime: "nodejs" });
    const { stdout } = await runSless([
      "tenants",
      "find",
      "without-code",
      "--json",
      "--data-dir",
      server.dataDirectory,
    ]);
    expect(JSON.parse(stdout)).toMatchObject([
      { namespace: v1.tenant.namespace, functions: ["deployed", "without-code"] },
    ]);
  });

  test("removing a tenant removes its objects and its uploads", async () => {
    const v1 = await signUp();
    await v1.publish("f", handling("1"), { secret_env_vars: { A: "1" } });
    const { status } = await runSless([
      "tenants",
      "delete",
      v1.tenant.namespace,
      "--yes",
      "--data-dir",
      server.dataDirectory,
    ]);
    expect([status, await leftovers(v1.tenant)]).toEqual([0, []]);
  });
});

test("a kill loses no build, and the run that it cut off is reported and not repeated", async () => {
  await using own = await new Server().start();
  const v1 = await V1.of(await own.tenant());
  const { tenant } = v1;
  await v1.publish("done", handling("1"));
  const code = handling('console.log("began"), event.hang ? new Promise(() => {}) : 1');
  await v1.send(
    "POST /jobs",
    { name: "j", runtime: "nodejs", run_id: 1, event_json: '{"hang": true}' },
    code,
  );
  const beginnings = async () => (await tenant.api("GET /functions/j/logs")).body.items.length;
  await eventually(async () => expect(await beginnings()).toBe(1));
  const slow = { ...handling("2"), "package.json": JSON.stringify({ scripts: { install: "sleep 3" } }) };
  await v1.send("POST /services", { name: "slow", runtime: "nodejs" }, slow);
  const packages = async () =>
    (await tenant.store.list(Packages, tenant)).items.map(({ metadata }) => metadata.uid);
  const before = await eventually(async () => {
    // A version is whole once it has its Secret. Recovery would replace one that is not.
    expect(await tenant.stored()).toContainEqual(expect.stringMatching(/^secrets\/sless-slow-/));
    expect(await packages()).toHaveLength(3);
    return packages();
  });

  await own.stop("SIGKILL");
  await own.start();
  expect(await v1.settled("/services/slow")).toMatchObject({ phase: "Ready" });
  expect([await tenant.text("/done"), await tenant.text("/slow"), await packages()]).toEqual([
    "1",
    "2",
    before,
  ]);
  expect(await v1.settled("/jobs/j")).toMatchObject({
    phase: "Failed",
    job_message: expect.stringContaining("cut off"),
  });
  expect(await v1.apply("/jobs/j", { run_id: 2, event_json: "{}" })).toMatchObject({ phase: "Succeeded" });
  await eventually(async () => expect(await beginnings()).toBe(2));
});

test("a kill between storing a version's Package and its Secret loses no deploy", async () => {
  await using gate = startGate();
  await using own = await new Server().start();
  const v1 = await V1.of(await own.tenant());
  await v1.send(
    "POST /services",
    { name: "s", runtime: "nodejs" },
    { ...handling("1"), ...gate.manifest("build") },
  );
  await eventually(() => expect(gate.arrivals).toEqual(["build"]));

  await own.stop("SIGKILL");
  {
    using objects = new Database(join(own.dataDirectory, "objects.db"));
    const erase = "DELETE FROM objects WHERE namespace = ? AND kind LIKE '%secrets' RETURNING name";
    expect(objects.query(erase).all(v1.tenant.namespace)).toHaveLength(1);
  }
  gate.open();
  await own.start();
  expect(await v1.settled("/services/s")).toMatchObject({ phase: "Ready" });
});

test("a tenant that is removed while no operator runs leaves no upload", async () => {
  await using own = await new Server().start();
  const v1 = await V1.of(await own.tenant());
  await v1.apply("/jobs/j", { runtime: "nodejs" }, handling("1"));
  await own.stop();
  await runSless(["tenants", "delete", v1.tenant.namespace, "--yes", "--data-dir", own.dataDirectory]);
  expect(await leftovers(v1.tenant)).toEqual([]);
});
