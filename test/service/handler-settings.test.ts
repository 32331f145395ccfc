// Handler styles, build settings and routes with `/*`, through the console API.
import { expect, test } from "bun:test";
import { app, BUILD_COMMAND } from "#test/app.ts";
import { adoptExport } from "#test/export.ts";
import { plainFunction } from "#test/plain-function.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { zipOf } from "#test/v1.ts";

const server = sharedServer();

const handler = { "index.js": 'module.exports = async (context) => ({ status: 200, body: "plain" });' };
const node = (name: string, files: object, more = {}) => ({ name, language: "nodejs", files, ...more });
const building = { build_command: BUILD_COMMAND, build_env_vars: { WORD: "hunter2" } };

test("an app with no route named gets every path and method, and so does its clone", async () => {
  const tenant = await server.tenant();
  const { body: created } = await tenant.api("POST /functions", node("shop", app));
  expect(created).toMatchObject({
    handler_style: "http",
    requested_handler_style: "auto",
    build_command: null,
    build_env_vars: [],
    route: "/shop/*",
    methods: ["*"],
    url: `${server.url}/fn/${tenant.namespace}/shop`,
  });
  expect(created).not.toHaveProperty("warnings");
  expect(await tenant.text("/shop/a/b?c=1", { method: "PATCH" })).toBe("PATCH /a/b?c=1 unbuilt");

  const { body: invoked } = await tenant.api("POST /functions/shop/invoke?method=PROPFIND&path=/x/y");
  expect(invoked).toMatchObject({
    response_raw: "PROPFIND /x/y unbuilt",
    headers: { "x-address": created.url },
  });

  await tenant.api("POST /functions/shop/clone", { name: "copy" });
  expect(await tenant.text("/copy/a", { method: "DELETE" })).toBe("DELETE /a unbuilt");
});

test("a handler keeps its single path until its code becomes an app, unless a route is named", async () => {
  const tenant = await server.tenant();
  for (const name of ["f", "named"]) {
    expect((await tenant.api("POST /functions", node(name, handler))).body).toMatchObject({
      handler_style: "fission",
      route: `/${name}`,
      methods: ["GET", "POST"],
    });
  }
  expect((await tenant.api("PUT /functions/f/code", { files: app })).body).toMatchObject({
    route: "/f/*",
    methods: ["*"],
  });

  const narrow = { route: "/named", warnings: [expect.stringContaining("use /named/*")] };
  await tenant.api("PUT /functions/named/code", { files: app, settings: { route: "/named" } });
  expect((await tenant.api("PUT /functions/named/code", { files: app })).body).toMatchObject(narrow);
  expect((await tenant.api("GET /functions/named")).body).toMatchObject(narrow);
  const { body: widened } = await tenant.api("PATCH /functions/named", { route: "/named/*" });
  expect([widened.methods, widened.warnings]).toEqual([["*"], undefined]);
});

test("a style that is set is used and shown, and null goes back to detection", async () => {
  const tenant = await server.tenant();
  const files = {
    "index.js": "exports.handler = async (a) => ({ status: 202, statusCode: 201, body: '' });",
  };
  await tenant.api("POST /functions", node("f", files, { handler_style: "lambda" }));
  expect((await tenant.call("/f")).status).toBe(201);
  expect((await tenant.api("PATCH /functions/f", { handler_style: "fission" })).body).toMatchObject({
    handler_style: "fission",
    requested_handler_style: "fission",
  });
  expect((await tenant.call("/f")).status).toBe(202);
  const { body } = await tenant.api("PATCH /functions/f", { handler_style: null });
  expect(body.requested_handler_style).toBe("auto");
});

test.each([
  [400, { handler_style: "wsgi" }, 'handler_style: nodejs has no style "wsgi"'],
  [400, { handler_style: "azure" }, "handler_style: must be one of auto,"],
  [400, { methods: ["*", "GET"] }, 'methods: must be "*" alone'],
  [400, { route: "/{id}/*" }, "route: cannot have both"],
  [400, { build_env_vars: { "1A": "" } }, "build_env_vars"],
  [413, { build_env_vars: { A: "x".repeat(300_000) } }, "SLESS_MAX_ENV_KB"],
])("a bad setting is a %i that names it, and leaves nothing (%#)", async (status, settings, error) => {
  const tenant = await server.tenant();
  expect(await tenant.api("POST /functions", node("f", handler, settings))).toMatchObject({
    status,
    body: { error: expect.stringContaining(error) },
  });
  expect(await tenant.stored()).toEqual([]);
});

test("build variables are merged, kept and cloned, and never shown", async () => {
  const tenant = await server.tenant();
  await tenant.api("POST /functions", node("f", app, building));
  await tenant.settled("f");
  expect(await tenant.text("/f")).toBe("GET / 7");

  await tenant.api("PATCH /functions/f", { build_env_vars: { OTHER: "1" } });
  const shown = await tenant.settled("f");
  expect(shown).toMatchObject({ build_command: BUILD_COMMAND, build_env_vars: ["OTHER", "WORD"] });
  expect(JSON.stringify(shown)).not.toContain("hunter2");
  await tenant.api("POST /functions/f/clone", { name: "g" });
  await tenant.settled("g");
  expect(await tenant.text("/g")).toBe("GET / 7");

  await tenant.api("PATCH /functions/f", { build_env_vars: { WORD: null } });
  expect((await tenant.settled("f")).build_env_vars).toEqual(["OTHER"]);
  expect(await tenant.text("/f")).toBe("GET / 0");
});

test("a form's build command stays text with its lines, and an edit can mend a failed build", async () => {
  const tenant = await server.tenant();
  const form = new FormData();
  const command = 'test -n "$WORD" || exit 1\necho done > built.txt';
  for (const field of Object.entries({ name: "f", language: "nodejs", build_command: command }))
    form.set(...field);
  form.set("archive", new Blob([await zipOf(app)]), "code.zip");
  await tenant.api("POST /functions", form);
  expect(await tenant.settled("f")).toMatchObject({
    status: "failed",
    build_command: command,
    handler_style: null,
  });

  await tenant.api("PATCH /functions/f/code", { files: {}, settings: { build_env_vars: { WORD: "w" } } });
  expect(await tenant.settled("f")).toMatchObject({ status: "ready", route: "/f/*" });
  expect(await tenant.text("/f/a")).toBe("GET /a done");
});

test("a plain function has no style", async () => {
  const tenant = await server.tenant();
  await plainFunction(tenant, handler["index.js"]);
  expect((await tenant.api("GET /functions/plain")).body).toMatchObject({
    kind: "plain",
    handler_style: null,
    requested_handler_style: null,
  });
});

describeWith(["terraform"], "an export", () => {
  test("adopts an app with its settings, and does not deploy it again", async () => {
    const tenant = await server.tenant();
    const settings = {
      handler_style: "http",
      can_invoke: ["g"],
      rollout: { steps: [25], min_calls: 3 },
      max_retries: 0,
      on_failure: "g",
      max_concurrency: 3,
      idle_timeout_sec: 30,
      schedule: "@yearly",
      ttl: "1h",
    };
    await tenant.api("POST /functions", node("f", app, { ...building, ...settings }));
    await tenant.settled("f");
    await adoptExport(tenant, "f", { secret: "hunter2", tfvars: "build_env_vars = {}" });
    expect(await tenant.text("/f/a", { method: "PUT" })).toBe("PUT /a 7");
  });
});
