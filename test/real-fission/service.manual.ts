// The service on a cluster that has real Fission with Node and Python. docs/compatibility.md says how to run it.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SignJWT } from "jose";
import { TenantNames } from "#tenancy/tenant.ts";
import { freePorts } from "#test/daemon.ts";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { workspaceFor } from "#test/scenario.ts";
import { keepCalling, runSless, spawnSless, Tenant } from "#test/server.ts";

const KUBECONFIG = process.env.SLESS_CONFORMANCE_KUBECONFIG;
if (!KUBECONFIG)
  throw new Error("Set SLESS_CONFORMANCE_KUBECONFIG to a kubeconfig of the server's service account.");

const PATIENCE_MS = 600_000;
const [port] = freePorts(1);
const url = `http://127.0.0.1:${port}`;
const identity = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
const settings = {
  KUBECONFIG,
  SLESS_DATA_DIR: scratchDirectory(),
  SLESS_REGISTRATION_TIMEOUT: "3m",
  FISSION_INVOKE_TIMEOUT: "90s",
};
const tenants: Tenant[] = [];
let server: ReturnType<typeof spawnSless>;

async function signUp() {
  const sub = crypto.randomUUID();
  const token = await new SignJWT({ sub, iss: "test" })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime("2h")
    .sign(new Uint8Array(32));
  const tenant = new Tenant(
    { url, variables: { FISSION_ENDPOINT: url } },
    new TenantNames("fission-").tenantOf(sub).namespace,
    token,
  );
  tenants.push(tenant);
  expect(await tenant.api("POST /auth")).toMatchObject({ status: 200 });
  return tenant;
}

let tenant: Tenant;

beforeAll(async () => {
  server = spawnSless(["server", "--host", "127.0.0.1"], {
    ...settings,
    PORT: String(port),
    SLESS_METRICS_PORT: "0",
    NUBES_ENDPOINT: identity.url.href,
    SLESS_DRAIN_DELAY: "0s",
  });
  void server.stderr.pipeTo(
    new WritableStream({
      write: (chunk) =>
        void (/"(warn|error)"/.test(Buffer.from(chunk).toString()) && process.stderr.write(chunk)),
    }),
  );
  await eventually(() => fetch(`${url}/health/ready`));
  tenant = await signUp();
}, PATIENCE_MS);

afterAll(async () => {
  server.kill();
  await server.exited;
  for (const { namespace } of tenants)
    await runSless(["tenants", "delete", namespace, "--yes", "--kubeconfig", KUBECONFIG], settings);
  await identity.stop();
}, PATIENCE_MS);

const slowly = (title: string, body: () => Promise<void>) => test(title, body, PATIENCE_MS);
const node = (text: string) =>
  `module.exports = () => { console.log("printed"); return process.env.A + "${text}"; };`;
const python = (text: string) =>
  `import os\n\ndef main():\n    print("printed", flush=True)\n    return os.environ["A"] + "${text}"\n`;

for (const [language, code] of [
  ["nodejs", node],
  ["python", python],
] as const) {
  slowly(`${language}: create, invoke, logs, a failed edit, an edit, rollback and delete`, async () => {
    const answer = async () => (await tenant.api("POST /functions/f/invoke")).body.response_raw;
    expect(
      await tenant.api("POST /functions", { name: "f", language, code: code("1"), env: { A: "v" } }),
    ).toMatchObject({ status: 201 });
    expect([await tenant.text("/f"), await answer()]).toEqual(["v1", "v1"]);
    await eventually(async () =>
      expect(JSON.stringify((await tenant.api("GET /functions/f/logs")).body)).toContain("printed"),
    );

    const broken = await tenant.api("PUT /functions/f/code", { code: `${code("x")}\n)` });
    expect(broken).toMatchObject({
      status: 422,
      body: { error: expect.stringMatching(/line \d.*SyntaxError/) },
    });
    expect(await tenant.api("PUT /functions/f/code", { code: code("2") })).toMatchObject({ status: 200 });
    expect(await answer()).toBe("v2");
    expect(await tenant.api("POST /functions/f/rollback")).toMatchObject({ status: 200 });
    expect(await answer()).toBe("v1");

    expect((await tenant.api("GET /functions/f/invocations")).body.items).toHaveLength(4);
    expect(await tenant.api("DELETE /functions/f")).toMatchObject({ status: 200 });
    await eventually(async () => expect((await tenant.api("GET /packages")).body).toEqual([]));
  });
}

slowly("a large archive with a dependency is built, and a missing dependency is explained", async () => {
  const noise = Buffer.from(crypto.getRandomValues(new Uint8Array(400_000))).toString("base64");
  const files = (version: string) => ({
    noise,
    "index.js": 'module.exports = () => String(require("is-number")("5"));',
    "package.json": JSON.stringify({ dependencies: { "is-number": version } }),
  });
  expect(
    await tenant.api("POST /functions", { name: "built", language: "nodejs", files: files("7.0.0") }),
  ).toMatchObject({ body: { status: "building" } });
  expect(await tenant.settled("built", PATIENCE_MS)).toMatchObject({
    status: "ready",
    code: files("")["index.js"],
  });
  await tenant.api("PUT /functions/built/code", { files: files("999.0.0") });
  expect(await tenant.settled("built", PATIENCE_MS)).toMatchObject({
    status: "failed",
    buildError: expect.stringContaining("is-number"),
  });
  expect(await tenant.text("/built")).toBe("true");
  await tenant.api("DELETE /functions/built");
});

slowly("the shop applies, and its routes answer", async () => {
  const terraform = workspaceFor(tenant);
  const example = join(repositoryRoot, "examples/big-suite");
  const paths = [...new Bun.Glob("**/*").scanSync(example)];
  terraform.write({
    "versions.tf": "",
    ...Object.fromEntries(paths.map((path) => [path, readFileSync(join(example, path))])),
  });
  await terraform.apply();
  for (const { route, methods } of (await tenant.api("GET /functions")).body.filter(({ route }) => route)) {
    const response = await tenant.call(route.replace(/\{.*\}/, "1"), {
      method: methods[0],
      headers: tenant.authorization,
    });
    expect([response.status < 500, await response.text()]).toEqual([
      true,
      expect.not.stringContaining("No function answers"),
    ]);
  }
  await terraform.expectEmptyPlan();
  await terraform.succeed("destroy", "-auto-approve");
});

slowly(
  "one apply deploys 20 functions within the default quota, while a second tenant signs up",
  async () => {
    const terraform = workspaceFor(tenant);
    terraform.write({
      "code/index.js": node(""),
      "main.tf": `resource "fission_simple_function" "it" {
      count    = 20
      name     = "f\${count.index}"
      runtime  = "nodejs"
      code_dir = "code"
      url      = "/f\${count.index}"
      env_vars = { A = count.index }
    }`,
    });
    const applying = terraform.apply();
    await eventually(
      async () => expect((await tenant.api("GET /httptriggers")).body).not.toEqual([]),
      PATIENCE_MS,
    );
    const second = await signUp();
    await second.deploy("f0", { "index.js": node("second") }, { env: { A: "" } });
    await applying;

    const numbers = Array.from({ length: 20 }, (_, index) => String(index));
    expect(await Promise.all(numbers.map((number) => tenant.text(`/f${number}`)))).toEqual(numbers);
    expect(await second.text("/f0")).toBe("second");
    await terraform.succeed("destroy", "-auto-approve");
  },
);

slowly("three redeploys under load fail no request", async () => {
  await tenant.deploy("busy", { "index.js": node("0") }, { env: { A: "v" } });
  const statuses: number[] = [];
  const stopCalling = keepCalling(async () => {
    const response = await tenant.call("/busy");
    statuses.push(response.status);
    return response;
  }, 4);
  for (const version of ["1", "2", "3"]) {
    await tenant.deploy("busy", { "index.js": node(version) }, { env: { A: "v" } });
    expect(await tenant.text("/busy")).toBe(`v${version}`);
  }
  const answers = await stopCalling();
  console.log(`${statuses.filter((status) => status !== 200).length} of ${statuses.length} requests failed.`);
  expect(answers).toEqual(["200 v0", "200 v1", "200 v2", "200 v3"]);
});
