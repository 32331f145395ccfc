import { afterAll, beforeAll, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Functions, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import {
  type Bench,
  handler,
  processesNaming,
  startBench,
  type Tenant,
  withVariables,
} from "./engine.suite.ts";

let bench: Bench;
beforeAll(async () => {
  bench = await startBench({ limits: { environmentWaitMs: 700 } });
});
afterAll(() => bench.stop());

const COPY = 'cp -R "$SRC_PKG" "$DEPLOY_PKG"';
const scripted = async (tenant: Tenant, script: string, body = "built") => ({
  buildcmd: "./build.sh",
  source: await tenant.archive({
    "build.sh": `#!/bin/sh\n${script}`,
    "index.js": handler(`return { status: 200, body: "${body}" }`),
  }),
});
const statusOf = async (name: string, spec: Partial<Package["spec"]>) => {
  await bench.package(name, spec);
  return (await bench.built(name)).status;
};
const uniqueSleep = () => `600.${randomBytes(4).readUInt32BE()}`;

test("the stock build installs from npm", async () => {
  const source = await bench.archive({
    "package.json": JSON.stringify({ dependencies: { "is-number": "7.0.0" } }),
    "index.js": handler("return { status: 200, body: String(require('is-number')('5')) }"),
  });
  await bench.function("npm");
  expect(await statusOf("npm", { source })).toMatchObject({ buildstatus: "succeeded" });
  expect(await bench.text("npm")).toBe("true");
});

test("a command is split on spaces, without a shell", async () => {
  const spec = await scripted(bench, `echo "$# $2"; ${COPY}`);
  const status = await statusOf("words", { ...spec, buildcmd: "./build.sh a $HOME" });
  expect(status).toMatchObject({ buildstatus: "succeeded", buildlog: "2 $HOME\n" });
});

test("only pending starts a build, which then replaces warm processes", async () => {
  await bench.function("again");
  await statusOf("again", await scripted(bench, COPY, "one"));
  expect(await bench.text("again")).toBe("one");
  const { source } = await scripted(bench, COPY, "two");
  await modify(bench.store, Packages, bench.key("again"), ({ spec }) => Object.assign(spec, { source }));
  expect(await bench.text("again")).toBe("one");
  expect((await bench.store.get(Packages, bench.key("again")))?.status?.buildstatus).toBe("succeeded");
  await modify(bench.store, Packages, bench.key("again"), (owner) => {
    owner.status = { buildstatus: "pending" };
  });
  await bench.built("again");
  expect(await bench.text("again")).toBe("two");
  await eventually(async () => {
    const { spec } = await bench.store.get(Functions, bench.key("again"));
    expect(spec.package.packageref?.resourceversion).toBeString();
  });
});

test("a failure keeps the end of its log, and calls say so", async () => {
  const status = await statusOf("broken", await scripted(bench, "seq 100000; exit 4"));
  expect(status?.buildlog).toEndWith('100000\nThe build command "./build.sh" failed (exit code 4).\n');
  expect(status?.buildlog?.length).toBeLessThan(40_000);
  await bench.function("broken");
  expect((await bench.call("broken")).failure).toStartWith("The build of Package broken failed.");
});

test("what cannot be built says why, and a late Environment is waited for", async () => {
  const spec = await scripted(bench, COPY);
  const logIn = async (name: string) =>
    (await statusOf(name, { ...spec, environment: bench.key(name) }))?.buildlog;
  await bench.environment("bare", "node", { builder: undefined });
  expect(await logIn("bare")).toContain("has no builder");
  expect(await logIn("absent")).toContain("Environment acme/absent does not exist");
  expect((await statusOf("empty", {}))?.buildlog).toContain("neither a source nor a deployment");
  expect((await statusOf("lazy", await scripted(bench, "true")))?.buildlog).toContain("left nothing");

  await bench.package("late", { ...spec, environment: bench.key("late") });
  await Bun.sleep(50);
  await bench.environment("late", "node");
  expect((await bench.built("late")).status?.buildstatus).toBe("succeeded");
});

test("output cannot link to files outside it", async () => {
  const outside = scratchDirectory({ "planted.txt": "planted" });
  const scripts = [`ln -s ${outside} "$DEPLOY_PKG"`, `${COPY}; ln -s ${outside}/planted.txt "$DEPLOY_PKG/a"`];
  for (const [index, script] of scripts.entries()) {
    expect((await statusOf(`link-${index}`, await scripted(bench, script)))?.buildstatus).toBe("failed");
  }
});

test("network settings reach a build, and credentials do not", async () => {
  const authority = join(scratchDirectory({ "ca.pem": "an authority" }), "ca.pem");
  using _ = withVariables({
    ALL_PROXY: "http://ann:hunter2@127.0.0.1:9",
    NPM_TOKEN: "hunter2",
    GIT_SSL_CAINFO: authority,
  });
  const status = await statusOf("network", await scripted(bench, 'env; cat "$GIT_SSL_CAINFO"'));
  expect(status?.buildlog).toContain("ALL_PROXY=http://127.0.0.1:9\n");
  expect(status?.buildlog).toContain("an authority");
  expect(status?.buildlog).not.toContain("hunter2");
});

test("changing or deleting a Package cancels its build", async () => {
  const [changed, deleted] = [uniqueSleep(), uniqueSleep()];
  await bench.package("changed", await scripted(bench, `sleep ${changed}`));
  await bench.package("deleted", await scripted(bench, `sleep ${deleted}`));
  await eventually(() => expect([changed, deleted].flatMap(processesNaming)).toHaveLength(2));
  await bench.function("changed");
  expect((await bench.call("changed")).failure).toContain("its build is running");

  const spec = await scripted(bench, COPY, "new");
  await modify(bench.store, Packages, bench.key("changed"), (owner) => Object.assign(owner.spec, spec));
  await bench.store.delete(Packages, bench.key("deleted"));
  await bench.built("changed");
  expect(await bench.text("changed")).toBe("new");
  await eventually(() => expect([changed, deleted].flatMap(processesNaming)).toEqual([]));
});

test("a build left running is run again, within a deadline", async () => {
  const first = await startBench();
  await first.package("cut", await scripted(first, "sleep 600"), { buildstatus: "running" });
  await first.stop();
  await using second = await startBench({ dataDirectory: first.dataDirectory, limits: { buildMs: 300 } });
  expect((await second.built("cut")).status?.buildlog).toContain("did not finish within 0.3 s");
});

test("archives are their namespace's, and go with their last Package", async () => {
  await using own = await startBench();
  const { archives } = own.engine;
  const deployment = await own.archive({
    "index.js": handler("return { status: 204 }"),
    noise: randomBytes(400_000).toString("base64"),
  });
  const url = deployment.url ?? "";
  expect([await archives.owns("acme", url), await archives.owns("other", url)]).toEqual([true, false]);
  await expect(archives.get("other", url)).rejects.toMatchObject({ code: "not_found" });
  await own.package("a", { deployment });
  await own.package("b", { deployment });
  await own.function("b");
  const fresh = await archives.put("acme", randomBytes(10));
  await own.store.delete(Packages, own.key("a"));
  await own.text("b");
  expect((await own.store.get(Packages, own.key("b")))?.status?.buildstatus).toBe("none");

  await own.store.delete(Functions, own.key("b"));
  await own.store.delete(Packages, own.key("b"));
  await eventually(async () => {
    expect(await archives.owns("acme", url)).toBe(false);
    expect(readdirSync(own.dataDirectory, { recursive: true }).join()).not.toContain("noise");
  });
  expect(await archives.owns("acme", fresh)).toBe(true);
});

test("an upload that no Package names goes in time", async () => {
  await using own = await startBench({ limits: { uploadGraceMs: 100 } });
  await own.engine.archives.put("acme", randomBytes(10));
  await eventually(() => expect(readdirSync(join(own.dataDirectory, "archives"))).toEqual([]));
});
