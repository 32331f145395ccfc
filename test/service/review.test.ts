import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { archivesPath, functionPath } from "#api/deploy/protocol.ts";
import { Environments, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { writeZip } from "#bundle/index.ts";
import { ConfigMaps } from "#store/core-kinds.ts";
import { warningsIn } from "#store/kubernetes/warnings.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { FakeReviewer } from "#test/reviewer.ts";
import { workspaceFor } from "#test/scenario.ts";
import { bundleOfTree, runSless, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { plain, simple } from "../provider/hcl.ts";

const model = new FakeReviewer();
const server = sharedServer({ ...model.settings, MAX_FUNCTIONS_PER_USER: "50", SLESS_LOG_LEVEL: "debug" });
afterAll(() => model[Symbol.dispose]());

const REFUSED = 'The review refused the code as unsafe: It mines "coins".';
const UNREVIEWED = "The code was not reviewed: the reviewer answered with HTTP 401.";

/** It suits every convention for handlers, and no two are alike. */
const codeWith = (word: string) =>
  `// ${word} ${crypto.randomUUID()}\nmodule.exports = async () => ({ body: "hi" });\nmodule.exports.handle = module.exports;`;
const zipOf = (code: string, path = "index.js") => writeZip(bundleOfTree({ [path]: code }).files);
const fresh = () => `n${crypto.randomUUID().slice(0, 8)}`;

function formOf(fields: Record<string, string | Uint8Array>) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields))
    form.set(name, typeof value === "string" ? value : new File([value], "code.zip"));
  return form;
}

async function send(tenant: Tenant, route: string, body: object) {
  const [method, path] = route.split(" ");
  const isRaw = body instanceof FormData || body instanceof Uint8Array;
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const response = await fetch(server.url + path, {
    method,
    headers: { ...tenant.authorization, ...(!isRaw && { "content-type": type }) },
    body: isRaw ? body : JSON.stringify(body),
  });
  const answer = JSON.parse((await response.text()).trim().split("\n").at(-1));
  const warnings = answer.warnings ?? warningsIn(response.headers);
  return {
    status: response.status,
    error: answer.error ?? (response.ok ? undefined : answer.message),
    warnings,
  };
}

describe("every route that takes code", () => {
  let tenant: Tenant;
  const functions = "/console/api/functions";
  const objects = () => `/apis/fission.io/v1/namespaces/${tenant.namespace}`;
  const v1 = () => `/v1/namespaces/${tenant.namespace}`;
  const node = (name = fresh()) => ({ name, language: "nodejs" });
  const pkg = (name: string, spec: object) => ({
    metadata: tenant.key(name),
    spec: { environment: tenant.key("node"), ...spec },
  });
  const literal = (bytes: string | Uint8Array) => ({ literal: Buffer.from(bytes).toString("base64") });
  const replaced = async (code: string) => {
    const current = await tenant.store.get(Packages, tenant.key("spare"));
    return { ...current, spec: { ...current.spec, deployment: literal(code) } };
  };
  const environment = (name: string, builder?: object) => ({
    metadata: tenant.key(name),
    spec: { version: 3, runtime: { image: "ghcr.io/fission/node-env" }, builder },
  });
  const submission = async (code: string, spec: object) =>
    formOf({ spec: JSON.stringify(spec), archive: await zipOf(code, "handler.js") });
  const program = () => ({ name: fresh(), runtime: "nodejs" });

  beforeAll(async () => {
    tenant = await server.tenant();
    await tenant.api("POST /functions", { ...node("simple"), code: codeWith("") });
    for (const name of ["node", "spare"]) await tenant.store.create(Environments, environment(name));
    for (const name of ["plain", "spare"])
      await tenant.store.create(Packages, pkg(name, { deployment: literal(codeWith("")) }));
    await tenant.store.create(Functions, {
      metadata: tenant.key("plain"),
      spec: {
        environment: tenant.key("node"),
        package: { packageref: tenant.key("plain") },
        InvokeStrategy: {},
      },
    });
    await send(tenant, `POST ${v1()}/functions`, { name: "operated", runtime: "nodejs" });
  });

  const routes: Record<string, (code: string) => Promise<[string, object]>> = {
    "console: create from text": async (code) => [`POST ${functions}`, { ...node(), code }],
    "console: create from files": async (code) => [
      `POST ${functions}`,
      { ...node(), files: { "index.js": code } },
    ],
    "console: create from a zip": async (code) => [
      `POST ${functions}`,
      formOf({ ...node(), archive: await zipOf(code) }),
    ],
    "console: replace the text": async (code) => [`PUT ${functions}/simple/code`, { code }],
    "console: replace the files": async (code) => [
      `PUT ${functions}/simple/code`,
      { files: { "index.js": code } },
    ],
    "console: replace with a zip": async (code) => [
      `PUT ${functions}/simple/code`,
      formOf({ archive: await zipOf(code) }),
    ],
    "console: edit a file": async (code) => [`PATCH ${functions}/simple/code`, { files: { "lib.js": code } }],
    "console: replace a plain function's text": async (code) => [`PUT ${functions}/plain/code`, { code }],
    "provider: deploy": async (code) => [
      `PUT ${functionPath(tenant.key(fresh()))}`,
      formOf({ settings: '{"runtime": "nodejs"}', code: await zipOf(code) }),
    ],
    "provider: upload a zip": async (code) => [`POST ${archivesPath(tenant.namespace)}`, await zipOf(code)],
    "provider: upload a bare file": async (code) => [
      `POST ${archivesPath(tenant.namespace)}`,
      Buffer.from(code),
    ],
    "objects: create with a source": async (code) => [
      `POST ${objects()}/packages`,
      pkg(fresh(), { source: literal(await zipOf(code)) }),
    ],
    "objects: update a deployment": async (code) => [`PUT ${objects()}/packages/spare`, await replaced(code)],
    "objects: update through the status": async (code) => [
      `PUT ${objects()}/packages/spare/status`,
      await replaced(code),
    ],
    "objects: patch a deployment": async (code) => [
      `PATCH ${objects()}/packages/spare`,
      { spec: { deployment: literal(code) } },
    ],
    "objects: patch a build command": async (buildcmd) => [
      `PATCH ${objects()}/packages/spare`,
      { spec: { buildcmd } },
    ],
    "objects: create with a builder's command": async (command) => [
      `POST ${objects()}/environments`,
      environment(fresh(), { image: "ghcr.io/fission/node-builder", command }),
    ],
    "v1: create a function": async (code) => [`POST ${v1()}/functions`, await submission(code, program())],
    "v1: create a service": async (code) => [`POST ${v1()}/services`, await submission(code, program())],
    "v1: create a job": async (code) => [`POST ${v1()}/jobs`, await submission(code, program())],
    "v1: update": async (code) => [`PUT ${v1()}/functions/operated`, await submission(code, {})],
    "v1: upload": async (code) => [`POST ${v1()}/functions/operated/upload`, await zipOf(code, "handler.js")],
  };

  // All refusals come first, while nothing in the background writes.
  test.each(Object.keys(routes))("refuses unsafe code and stores nothing: %s", async (name) => {
    const state = async () => ({
      objects: await tenant.stored(),
      packages: (await tenant.store.list(Packages, { namespace: tenant.namespace })).items.map(
        ({ spec }) => spec,
      ),
      files: await Array.fromAsync(new Bun.Glob("{archives,uploads}/**").scan(server.dataDirectory)),
    });
    const before = await state();
    const answer = await send(tenant, ...(await routes[name](codeWith("MINER"))));
    expect(answer).toMatchObject({ status: 400, error: REFUSED });
    expect(await state()).toEqual(before);
  });

  test.each(Object.keys(routes))("warns and goes on when the reviewer fails: %s", async (name) => {
    const answer = await send(tenant, ...(await routes[name](codeWith("OUTAGE"))));
    expect(answer).toMatchObject({ error: undefined, warnings: [UNREVIEWED] });
  });

  test("a write that changes no code is not reviewed", async () => {
    const asked = model.requests.length;
    const labelled = await send(tenant, `PATCH ${objects()}/packages/spare`, {
      metadata: { labels: { a: "b" } },
    });
    expect(labelled).toMatchObject({ status: 200, warnings: [] });
    expect((await tenant.api("PATCH /functions/simple", { timeout_sec: 9 })).status).toBe(200);
    expect(model.requests).toHaveLength(asked);
  });

  test("the log has the refusals and the failures, and never the key", () => {
    expect(server.log).toContain("refused the code as unsafe");
    expect(server.log).toContain(UNREVIEWED);
    expect(server.log).not.toContain(model.key);
  });
});

test("safe code is deployed with no warning, its variables are not sent, and an edit is judged with the rest", async () => {
  const tenant = await server.tenant();
  const code = codeWith("");
  const variables = { env: { A: "hush-a" }, secret_env: { B: "hush-b" } };
  const { body } = await tenant.api("POST /functions", { name: "f", language: "nodejs", code, ...variables });
  expect(body).not.toHaveProperty("warnings");
  expect(await tenant.text("/f")).toBe("hi");
  await tenant.api("PATCH /functions/f/code", { files: { "lib.js": "// more" } });
  expect(model.timesAskedAbout(code)).toBe(2);
  expect(JSON.stringify(model.requests)).not.toContain("hush");
});

test("while reviews are pending, the tenant's other writes go through, even to the same function", async () => {
  const tenant = await server.tenant();
  await tenant.api("POST /functions", { name: "f", language: "nodejs", code: codeWith("") });
  const release = Promise.withResolvers<undefined>();
  model.intercept = () => release.promise;
  const spec = { environment: tenant.key("node"), deployment: { literal: btoa(codeWith("PENDING")) } };
  const pending = Promise.all([
    tenant.api("PATCH /functions/f/code", { files: { "lib.js": "// PENDING" } }),
    tenant.store.create(Packages, { metadata: tenant.key("p"), spec }),
  ]);
  await eventually(() => expect(model.timesAskedAbout("PENDING")).toBe(2));
  await tenant.store.create(ConfigMaps, { metadata: tenant.key("c") });
  expect((await tenant.api("PATCH /functions/f", { timeout_sec: 9 })).status).toBe(200);
  release.resolve(undefined);
  const [edited] = await pending;
  expect(edited.body).toMatchObject({ status: "ready", timeout_sec: 9 });
  expect(edited.body).not.toHaveProperty("warnings");
});

test("the CLI prints a refusal, and a warning", async () => {
  const { variables } = await server.tenant();
  const deploy = (word: string) =>
    runSless(["deploy", scratchDirectory({ "index.js": codeWith(word) }), "--name", "f"], variables);
  expect((await deploy("MINER")).stderr).toContain(REFUSED);
  expect(await deploy("OUTAGE")).toMatchObject({ status: 0, stderr: expect.stringContaining(UNREVIEWED) });
});

describeWith(["terraform"], "Terraform", () => {
  test("shows each warning once, with its resource, and fails on a refusal", async () => {
    const terraform = workspaceFor(await server.tenant());
    const configuration = plain() + simple("", { name: "easy" });
    terraform.write({ "main.tf": configuration, "code/index.js": codeWith("OUTAGE") });
    const { stdout } = await terraform.succeed("apply", "-auto-approve", "-json");
    const warned = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).diagnostic)
      .filter((diagnostic) => diagnostic?.severity === "warning" && diagnostic.detail === UNREVIEWED);
    expect(warned.map(({ address }) => address).sort()).toEqual([
      "fission_package.it",
      "fission_simple_function.easy",
    ]);

    terraform.write({ "code/index.js": codeWith("MINER") });
    expect((await terraform.fail("apply", "-auto-approve")).split(REFUSED)).toHaveLength(3);
  });
});
