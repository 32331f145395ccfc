import { expect, test } from "bun:test";
import { TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { writeZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import { adoptExport } from "#test/export.ts";
import { plainFunction } from "#test/plain-function.ts";
import { bundleOfTree, Server, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";

const server = sharedServer({ FISSION_INVOKE_TIMEOUT: "5s" });

const answering = (text: string) => `module.exports = async () => ({ status: 200, body: "${text}" });`;
const node = (name: string, more: object = {}) => ({
  name,
  language: "nodejs",
  code: answering(name),
  ...more,
});
const built = (script: string, text = "built") => ({
  "index.js": answering(text),
  "package.json": JSON.stringify({ scripts: { install: script } }),
});

test("a new function answers at once, is listed with its parts, and cannot be made twice", async () => {
  const tenant = await server.tenant();
  const { status, body } = await tenant.api("POST /functions", node("hello", { ttl: "2m" }));
  expect(status).toBe(201);
  expect(body).toMatchObject({
    name: "hello",
    route: "/hello",
    httptrigger: "hello-route",
    package: "hello-pkg",
    status: "ready",
    methods: ["GET", "POST"],
  });
  expect(Math.round((Date.parse(body.expires_at) - Date.parse(body.created_at)) / 60_000)).toBe(2);
  expect(await (await fetch(body.url)).text()).toBe("hello");

  expect((await tenant.api("GET /functions")).body).toEqual([body]);
  expect((await tenant.api("GET /functions/hello")).body).toMatchObject({
    ...body,
    code: answering("hello"),
    file: "index.js",
  });
  expect((await tenant.api("GET /environments")).body).toMatchObject([
    { language: "nodejs", memory_mb: 256 },
  ]);
  expect((await tenant.api("GET /packages")).body).toMatchObject([
    { name: "hello-pkg", function: "hello", build_status: "none" },
  ]);
  expect((await tenant.api("GET /httptriggers")).body).toMatchObject([
    { route: "/hello", function: "hello", url: body.url },
  ]);

  expect(await tenant.api("POST /functions", node("hello"))).toMatchObject({
    status: 409,
    body: { code: "already_exists" },
  });
  expect(await tenant.api("POST /functions", node("other", { route: "/hello" }))).toMatchObject({
    status: 409,
    body: { code: "route_taken" },
  });
  const renewed = await tenant.api("PATCH /functions/hello", { ttl: "2m" });
  expect(Date.parse(renewed.body.expires_at)).toBeGreaterThan(Date.parse(body.expires_at));
  expect(await tenant.api("POST /functions/hello/rollback")).toMatchObject({ status: 409 });
});

test.each([
  ["{not json", 400, "not valid JSON"],
  ["[]", 400, "the body"],
  [{ language: "nodejs", code: "x" }, 400, "name: is required"],
  [node("Bad_Name"), 400, "name:"],
  [node("x".repeat(51)), 400, "name: must be at most 50"],
  [node("f", { code: undefined }), 400, "code: is required"],
  [node("f", { code: 5 }), 400, "code:"],
  [node("f", { code: " " }), 400, "code: must not be empty"],
  [node("f", { language: "cobol" }), 400, "language: must be one of nodejs"],
  [node("f", { language: undefined }), 400, "language: is required"],
  [node("f", { language: undefined, environment: "absent" }), 400, "environment: absent does not exist"],
  ...["soon", "-5m", "0s", "30", 30].map((ttl) => [node("f", { ttl }), 400, "ttl:"]),
  [node("f", { env: { A: 1 } }), 400, "env.A:"],
  [node("f", { env: { "A B": "" } }), 400, "env.A B:"],
  [node("f", { env: { A: "x".repeat(70_000) } }), 413, "env:"],
  [node("f", { methods: ["FETCH"] }), 400, "methods.0:"],
  [node("f", { route: "/../other" }), 400, "route:"],
  [node("f", { schedule: "61 * * * *" }), 400, "schedule:"],
  [node("f", { lang: "go" }), 400, "lang: is not a known field"],
  [node("f", { memory_mb: 99_999 }), 403, "memory_mb:"],
  [node("f", { min_scale: 2 }), 400, "min_scale:"],
  [node("f", { code: undefined, archive: { bundle: { files: [] } } }), 400, "archive:"],
  [node("f", { code: undefined, files: { "../x.js": "" } }), 422, "../x.js"],
  [node("f", { code: `//${"x".repeat(1024 * 1024)}` }), 413, "code: is past the limit of 1 MB"],
  [node("f", { code: "x".repeat(4 * 1024 * 1024) }), 413, "limit of 1 MB"],
  [node("f", { code: "\n\nconst a = (;" }), 422, "index.js, line 3"],
])("a bad request is refused by name, and leaves nothing (%#)", async (request, status, cause) => {
  const tenant = await server.tenant();
  const refusal = await tenant.api("POST /functions", request);
  expect(refusal).toEqual({
    status,
    body: {
      error: expect.stringContaining(cause),
      code: expect.any(String),
      details: expect.arrayContaining([expect.anything()]),
    },
  });
  expect(await tenant.stored()).toEqual([]);
});

test("a zip makes a function, and new code for the handler leaves its other files alone", async () => {
  const tenant = await server.tenant();
  const form = new FormData();
  const tree = {
    "app/index.js": 'module.exports = () => require("./word.js");',
    "app/word.js": 'module.exports = "zipped";',
  };
  form.set("archive", new Blob([await writeZip(bundleOfTree(tree).files)]), "app.zip");
  for (const [name, value] of Object.entries({ name: "123", language: "nodejs", methods: '["GET"]' }))
    form.set(name, value);
  expect(await tenant.api("POST /functions", form)).toMatchObject({
    status: 201,
    body: { methods: ["GET"] },
  });

  await tenant.api("PUT /functions/123/code", { code: 'module.exports = () => require("./word.js") + "!";' });
  expect(await tenant.text("/123")).toBe("zipped!");
  expect(await tenant.api("PUT /functions/123/code", { code: "}" })).toMatchObject({
    status: 422,
    body: { code: "load_failed" },
  });
  expect([await tenant.text("/123"), (await tenant.settled("123")).status]).toEqual(["zipped!", "ready"]);
});

test("a build is answered at once; its failure is kept, explained, and mended by new code", async () => {
  const tenant = await server.tenant();
  const created = await tenant.api(
    "POST /functions",
    node("f", { code: undefined, files: built("echo no luck; exit 1"), env: { A: "b" } }),
  );
  expect(created).toMatchObject({ status: 201, body: { status: "building", route: "/f", package: "f-pkg" } });
  expect(await tenant.settled("f")).toMatchObject({
    status: "failed",
    serving: false,
    buildError: expect.stringContaining("no luck"),
  });
  expect(await tenant.api("POST /functions/f/invoke")).toMatchObject({
    status: 502,
    body: { error: expect.stringContaining("no luck") },
  });
  expect(await tenant.api("POST /functions", node("f"))).toMatchObject({ status: 409 });

  await tenant.api("PUT /functions/f/code", { files: built("true") });
  expect(await tenant.settled("f")).toMatchObject({ status: "ready", buildError: null, env: { A: "b" } });
  await tenant.api("PUT /functions/f/code", { files: built("exit 1", "never") });
  expect(await tenant.settled("f")).toMatchObject({
    status: "failed",
    serving: true,
    code: answering("never"),
  });
  expect(await tenant.text("/f")).toBe("built");
});

test("a build in progress holds up neither new code nor a delete", async () => {
  const tenant = await server.tenant();
  await tenant.api("POST /functions", node("f", { code: undefined, files: built("sleep 300") }));
  expect(await tenant.api("PATCH /functions/f", { timeout_sec: 5 })).toMatchObject({ status: 409 });
  expect(
    await tenant.api("PUT /functions/f/code", { files: { "index.js": answering("quick") } }),
  ).toMatchObject({ body: { status: "ready" } });
  await tenant.api("PUT /functions/f/code", { files: built("sleep 300") });
  expect(await tenant.api("DELETE /functions/f")).toMatchObject({ status: 200 });
  expect(await tenant.stored()).toEqual([]);
});

test.each(["SIGKILL", "SIGTERM"])("a build that was acknowledged is finished after a %s", async (signal) => {
  await using own = await new Server().start();
  const tenant = await own.tenant();
  await tenant.api("POST /functions", node("f", { code: undefined, files: built("sleep 1") }));
  await own.stop(signal);
  await own.start();
  expect([(await tenant.settled("f")).status, await tenant.text("/f")]).toEqual(["ready", "built"]);
});

test("settings change one by one, secrets stay write-only, and a clone has them all", async () => {
  const tenant = await server.tenant();
  const code = "module.exports = () => [process.env.A, process.env.KEY, process.env.OLD].join();";
  await tenant.api(
    "POST /functions",
    node("f", { code, env: { A: "1" }, secret_env: { KEY: "hunter2", OLD: "x" } }),
  );
  const changes = [
    { env: { A: "2" } },
    { secret_env: { OLD: null } },
    { route: "/moved", schedule: "0 1 * * *" },
  ];
  await Promise.all(changes.map((change) => tenant.api("PATCH /functions/f", change)));
  expect(await tenant.text("/moved")).toBe("2,hunter2,");

  const shown = await tenant.settled("f");
  expect(shown).toMatchObject({
    secret_env: ["KEY"],
    schedule: { time_zone: "UTC", next_runs: Array(3).fill(expect.stringContaining("T01:00")) },
  });
  expect(JSON.stringify(shown)).not.toContain("hunter2");
  expect(await tenant.api("POST /functions/f/clone", { name: "g" })).toMatchObject({
    status: 201,
    body: { route: "/g", schedule: null },
  });
  expect(await tenant.text("/g")).toBe("2,hunter2,");
});

test("invoke passes the request on, needs no route, and says why a function did not answer", async () => {
  const tenant = await server.tenant();
  const code = `module.exports = async ({ request: { method, url, headers, query, body } }) => {
    if (query.exit) process.exit(7);
    if (query.hang) await new Promise(() => {});
    return { status: 418, body: [method, url, headers["x-mine"], headers.authorization, body].join() };
  };`;
  await tenant.api("POST /functions", node("f", { code, route: null }));
  const query = new URLSearchParams({
    method: "PUT",
    path: "/a?b",
    headers: '{"x-mine": "1", "content-type": "text/plain"}',
  });
  expect(await tenant.api(`POST /functions/f/invoke?${query}`, "sent")).toMatchObject({
    status: 200,
    body: { invoke_url: null, latency_ms: expect.any(Number), status: 418, response_raw: "PUT,/a?b,1,,sent" },
  });
  expect(await tenant.api("POST /functions/f/invoke?path=/?exit=1")).toMatchObject({
    status: 502,
    body: { error: expect.stringContaining("7") },
  });
  expect(await tenant.api("POST /functions/f/invoke?path=/?hang=1")).toMatchObject({
    status: 504,
    body: { error: expect.stringContaining("timed out") },
  });
  expect(await tenant.api("POST /functions/f/invoke?path=/v2/specialize")).toMatchObject({ status: 400 });

  await tenant.deploy("unchecked", { "index.js": "\n}" }, { verify: "never" });
  expect((await tenant.api("POST /functions/unchecked/invoke")).body.error).toContain("index.js, line 2");
});

test("a plain function is shown, edited, invoked, cloned and deleted too, and its Environment can be used", async () => {
  const tenant = await server.tenant();
  await plainFunction(tenant, answering("plain"));
  expect(await tenant.settled("plain")).toMatchObject({
    kind: "plain",
    language: "nodejs",
    status: "ready",
    route: "/p",
    code: answering("plain"),
  });
  expect(await tenant.text("/p")).toBe("plain");
  await tenant.api("PUT /functions/plain/code", { code: answering("edited") });
  expect((await tenant.api("POST /functions/plain/invoke")).body.response_raw).toBe("edited");
  await tenant.api("POST /functions/plain/clone", { name: "copy" });
  expect(await tenant.text("/copy", { method: "POST" })).toBe("edited");
  expect(
    await tenant.api("POST /functions", node("own", { language: undefined, environment: "node" })),
  ).toMatchObject({ body: { environment: "node" } });

  for (const name of ["plain", "copy", "own"]) await tenant.api(`DELETE /functions/${name}`);
  expect(await tenant.stored()).toEqual(["environments/node"]);
});

test("calls of every kind are in the history, in pages, and add up to the usage, which outlives the function", async () => {
  const tenant = await server.tenant();
  await tenant.api("POST /functions", node("f"));
  const requestId = (await tenant.call("/f?token=private")).headers.get("x-request-id");
  await tenant.api("POST /functions/f/invoke");

  const first = (await tenant.api("GET /functions/f/invocations?limit=1")).body;
  const second = (await tenant.api(`GET /functions/f/invocations?limit=1&cursor=${first.next}`)).body;
  expect([...first.items, ...second.items]).toMatchObject([
    { trigger: "console", method: "POST", status: 200 },
    {
      trigger: "http",
      trigger_name: "f-route",
      path: `/fn/${tenant.namespace}/f`,
      request_id: requestId,
      cold_start: false,
      attempt: null,
      error: null,
    },
  ]);
  expect((await tenant.api("GET /usage")).body).toMatchObject({
    calls: 2,
    errors: 0,
    functions: 1,
    max_functions: 20,
  });

  await tenant.api("PATCH /functions/f", { schedule: "* * * * * *" });
  await eventually(async () =>
    expect((await tenant.api("GET /functions/f/invocations")).body.items[0].trigger).toBe("timer"),
  );
  await tenant.api("DELETE /functions/f");
  expect((await tenant.api("GET /functions/f/invocations")).status).toBe(404);
  expect((await tenant.api("GET /usage")).body.gb_seconds).toBeGreaterThan(0);
});

test("env_changes changes only the variables that it names, and env replaces them all", async () => {
  const tenant = await server.tenant();
  await tenant.api("POST /functions", node("f", { env: { A: "1", B: "2" } }));
  const change = (env_changes: object) => tenant.api("PATCH /functions/f", { env_changes });
  await Promise.all([change({ C: "3", A: null }), change({ D: "" })]);
  expect((await tenant.settled("f")).env).toEqual({ B: "2", C: "3", D: "" });
  await eventually(async () => {
    const { items } = (await tenant.api("GET /audit")).body;
    expect(items.map(({ changes }) => changes)).toContainEqual(["env.A", "env.C"]);
  });

  await tenant.api("PATCH /functions/f", { env: { E: "5" } });
  expect((await tenant.settled("f")).env).toEqual({ E: "5" });
});

describeWith(["terraform"], "an export", () => {
  test.concurrent("adopts its function without redeploying it, whatever its variables and files hold", async () => {
    const tenant = await server.tenant();
    const env = {
      TEXT: ['"$', '{file("x")}" $$', "{a} %{ if true } %%{ b }\n\\n\u0008é"].join(""),
      null: "",
    };
    const files = {
      "index.js": answering("1st"),
      ".env": "A=1",
      ".vscode/a.json": "{}",
      "b/__pycache__/c.pyc": "",
    };
    const secret_env = { for: "hunter2", KEY: "hunter2" };
    const created = await tenant.api("POST /functions", {
      name: "1st",
      language: "nodejs",
      files,
      env,
      secret_env,
      timeout_sec: 9,
    });
    expect(created.status, created.body.error).toBe(201);
    const tfvars = 'secret_env_vars = { "for" = "hunter2" }';
    const { main } = await adoptExport(tenant, "1st", { secret: "hunter2", tfvars, learnsSecrets: true });
    expect(main).toContain(
      String.raw`Enter {} to keep those that are deployed, or set them as { \"for\" = \"value\"`,
    );
    expect(await tenant.settled("1st")).toMatchObject({ env, secret_env: ["for", "KEY"], latest_version: 1 });
  });

  test.concurrent.each(["one file", "a zip"])(
    "adopts a plain function of %s, with its triggers",
    async (kind) => {
      const tenant = await server.tenant();
      await plainFunction(tenant, answering("plain"));
      if (kind === "a zip")
        await tenant.api("PUT /functions/plain/code", {
          files: { "index.js": answering("plain"), ".env": "A=1" },
        });
      await tenant.store.create(TimeTriggers, {
        metadata: { ...tenant.key("nightly"), labels: { team: "a" } },
        spec: { cron: "@daily", subpath: "/x", functionref: { type: "name", name: "plain" } },
      });
      const { output, main } = await adoptExport(tenant, "plain");
      expect(main).toContain(kind === "a zip" ? '["!.env"]' : "code_path");
      expect(output).toContain("4 imported");
      expect(await tenant.text("/p")).toBe("plain");
    },
  );

  test.concurrent("leaves a function that is switched off so, and keeps its executable files", async () => {
    const v1 = await V1.of(await server.tenant());
    const script = { path: "run.sh", content: Buffer.from("true"), executable: true };
    const form = new FormData();
    form.set("spec", JSON.stringify({ name: "off", runtime: "nodejs", replicas: 0, can_invoke: [] }));
    form.set(
      "archive",
      new Blob([await writeZip([...bundleOfTree(handling("1")).files, script])]),
      "code.zip",
    );
    await v1.send("POST /functions", form);
    await v1.settled("/functions/off");
    await adoptExport(v1.tenant, "off");
    expect(await v1.tenant.settled("off")).toMatchObject({ max_scale: 0, can_invoke: [] });
  });
});
