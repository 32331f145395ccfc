// One tenant's builds and uploads must not hold up another's.

import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { getPriority } from "node:os";
import { join } from "node:path";
import { readZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { sharedServer, spawnSless, type Tenant } from "#test/server.ts";
import { Terraform } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1, zipOf } from "#test/v1.ts";

const server = sharedServer();
const HELLO = { "index.js": 'module.exports = () => ({ status: 200, body: "hello" });' };
const WAITING = "Waiting for a build slot. Tenants share 4 (SLESS_BUILD_CONCURRENCY)";

async function create(tenant: Tenant, name: string, build_command: string) {
  const { status, body } = await tenant.api("POST /functions", {
    name,
    language: "nodejs",
    files: HELLO,
    build_command,
  });
  expect(status, body.error).toBe(201);
}

const viewOf = async (tenant: Tenant, name: string) => (await tenant.api(`GET /functions/${name}`)).body;

const untilWaiting = (tenant: Tenant, name: string) =>
  eventually(async () => {
    const view = await viewOf(tenant, name);
    expect(view).toMatchObject({ status: "building", build_wait: expect.stringContaining(WAITING) });
  }, 100_000);

/** A tenant whose share is taken by two builds that sleep until it is disposed of. */
async function busyTenant() {
  const tenant = await server.tenant();
  const names = ["sleeper1", "sleeper2"];
  for (const name of names) await create(tenant, name, "sleep 600");
  const release = async () =>
    void (await Promise.all(names.map((name) => tenant.api(`DELETE /functions/${name}`))));
  return Object.assign(tenant, { release, [Symbol.asyncDispose]: release });
}

test("while a tenant's builds sleep, another builds, and the first is told of its wait at every door", async () => {
  await using busy = await busyTenant();
  await create(busy, "console", "true\r\n");
  const v1 = await V1.of(busy);
  const fields = { runtime: "nodejs", build_command: "true" };
  await v1.send("POST /functions", { name: "declared", ...fields }, handling("1"));
  await v1.send("POST /jobs", { name: "job", run_id: 1, ...fields }, handling("1"));
  const flags = ["--name", "cli", "--build-command", "true"];
  const cli = spawnSless(["deploy", scratchDirectory(HELLO), ...flags], {
    ...busy.variables,
    SLESS_TOKEN: busy.token,
  });
  let told = "";
  const telling = cli.stderr.pipeTo(
    new WritableStream({
      write(chunk) {
        told += Buffer.from(chunk);
      },
    }),
  );

  const other = await server.tenant();
  await other.deploy("f", HELLO, { buildCommand: "true" });
  expect(await other.text("/f")).toBe("hello");

  for (const name of ["console", "declared", "cli"]) await untilWaiting(busy, name);
  await eventually(async () => {
    for (const path of ["/functions/declared", "/jobs/job"])
      expect((await v1.send(`GET ${path}`)).body).toMatchObject({
        settled: false,
        build_wait: expect.stringContaining(WAITING),
      });
    expect(told).toContain(WAITING);
  });
  expect((await viewOf(busy, "sleeper1")).build_wait).toBeNull();

  await busy.release();
  expect(await busy.settled("console")).toMatchObject({ status: "ready", build_wait: null });
  expect(await v1.settled("/functions/declared")).toMatchObject({
    phase: "Ready",
    message: null,
    build_wait: null,
  });
  expect(await v1.settled("/jobs/job")).toMatchObject({ phase: "Succeeded", build_wait: null });
  await telling;
  expect(await cli.exited, told).toBe(0);
});

test("a build that a later deploy cancels gives its slot to that deploy", async () => {
  await using busy = await busyTenant();
  const { status, body } = await busy.api("PUT /functions/sleeper1/code", {
    files: HELLO,
    settings: { build_command: "true" },
  });
  expect(status, body.error).toBe(200);
  expect(await busy.settled("sleeper1")).toMatchObject({ status: "ready" });
});

describeWith(["terraform"], "a wait for a slot", () => {
  const TIMEOUT_SEC = 8;
  const CONFIGURATION = `
    terraform {
      required_providers {
        fission = { source = "terraform.local/sless/fission" }
        sless   = { source = "terraform.local/sless/sless" }
      }
    }
    resource "fission_simple_function" "simple" {
      name          = "simple"
      runtime       = "nodejs"
      code_dir      = "code"
      build_command = "true"
      timeouts { create = "${TIMEOUT_SEC}s" }
    }
    resource "fission_environment" "node" {
      name          = "node"
      image         = "ghcr.io/fission/node-env"
      builder_image = "ghcr.io/fission/node-builder"
    }
    resource "fission_package" "plain" {
      name        = "plain"
      environment = fission_environment.node.name
      source_dir  = "code"
      build       = true
      timeouts { create = "${TIMEOUT_SEC}s" }
    }
    resource "sless_function" "declared" {
      name              = "declared"
      runtime           = "nodejs"
      source_dir        = "code"
      build_command     = "true"
      build_timeout_sec = ${TIMEOUT_SEC}
    }`;

  test("is shown by both providers, and outlasts their timeouts", async () => {
    await using busy = await busyTenant();
    const terraform = new Terraform("terraform");
    const log = join(terraform.directory, "log");
    Object.assign(terraform.environment, busy.variables, { TF_LOG_PROVIDER: "info", TF_LOG_PATH: log });
    terraform.write({ "main.tf": CONFIGURATION, "code/index.js": HELLO["index.js"], log: "" });
    await terraform.succeed("init");
    const { pid, finished } = terraform.start("apply", "-auto-approve");
    try {
      await eventually(() => {
        for (const name of ["simple", "plain", "declared"])
          expect(readFileSync(log, "utf8")).toContain(`${name}: ${WAITING}`);
      }, 100_000);
      await Bun.sleep(TIMEOUT_SEC * 1000);
      for (const name of ["simple", "declared"])
        expect((await busy.stored()).join()).toContain(`packages/${name}-pkg`);
      expect(await busy.stored()).toContain("packages/plain");
      await untilWaiting(busy, "declared");
    } finally {
      // Whether the builds would then end within so short a time depends on the machine.
      process.kill(-pid, "SIGINT");
    }
    expect((await finished).output).not.toMatch(/in time|timed out|builder pod|did not end/);
  });
});

/** Whether a thread of the server has a lower priority than the one that serves. */
function hasBackgroundThread(): boolean {
  return readdirSync(`/proc/${server.pid}/task`).some((thread) => {
    try {
      return getPriority(Number(thread)) > getPriority(server.pid);
    } catch {
      return false;
    }
  });
}

test("code with many files goes through every door, by a thread of low priority", async () => {
  const tenant = await server.tenant();
  const data = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [`data/${index}.txt`, `é${index}`]),
  );
  const read = 'require("fs").readFileSync(__dirname + "/data/59.txt", "utf8")';
  const files = { ...data, "index.js": `module.exports = () => ({ status: 200, body: ${read} });` };
  const form = new FormData();
  form.set("name", "form");
  form.set("language", "nodejs");
  form.set(
    "archive",
    new Blob([await zipOf({ ...files, noise: crypto.getRandomValues(new Uint8Array(1_500_000)) })]),
  );

  await tenant.api("POST /functions", form);
  await tenant.api("POST /functions", { name: "inline", language: "nodejs", files });
  await tenant.deploy("provider", files);
  await (await V1.of(tenant)).publish("declared", { ...data, ...handling(read) });
  for (const name of ["form", "inline", "provider", "declared"])
    expect(await tenant.text(`/${name}`)).toContain("é59");
  expect(hasBackgroundThread()).toBe(true);

  await tenant.api("PATCH /functions/form/code", { files: { "data/59.txt": "edited" } });
  expect(await tenant.text("/form")).toBe("edited");
  expect((await viewOf(tenant, "form")).files).toHaveLength(62);
  const exported = await readZip((await tenant.api("GET /functions/form/export")).body);
  expect(exported.files.find(({ path }) => path === "code/noise")?.content).toHaveLength(1_500_000);
  const refused = await tenant.api("POST /functions", {
    name: "bad",
    language: "nodejs",
    files: { ...files, "../x": "" },
  });
  expect(refused).toMatchObject({ status: 422, body: { error: expect.stringContaining('contains ".."') } });
});

test("an abandoned upload is no error, to any API", async () => {
  const tenant = await server.tenant();
  await (await V1.of(tenant)).publish("f", handling("1"));
  const { namespace, token } = tenant;
  const uploads = [
    ["POST /console/api/functions", "multipart/form-data; boundary=b"],
    ["PUT /console/api/functions/f/code", "application/json"],
    ["POST /console/api/functions/f/invoke", "text/plain"],
    [`POST /v1/namespaces/${namespace}/functions/f/upload`, "application/zip"],
    [`POST /apis/platform.sless.io/v1/namespaces/${namespace}/archives`, "application/zip"],
    [`POST /apis/fission.io/v1/namespaces/${namespace}/packages`, "application/json"],
  ].flatMap(([route, type]) =>
    ["content-length: 9000\r\n\r\n{", "transfer-encoding: chunked\r\n\r\n1\r\n{\r\n"].map(
      (start) =>
        `${route} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer ${token}\r\ncontent-type: ${type}\r\n${start}`,
    ),
  );
  const from = server.log.length;
  for (const upload of uploads) {
    const socket = connect(Number(new URL(server.url).port), "127.0.0.1").on("error", () => {});
    await new Promise((resolve) => socket.write(upload, resolve));
    // By the time another request is answered, the server has this one too.
    await tenant.api("GET /functions");
    socket.destroy();
  }
  await eventually(() =>
    expect(server.log.slice(from).match(/"status":400|status=400/g)).toHaveLength(uploads.length),
  );
  expect(server.log.slice(from)).not.toContain("Unexpected error");
});
