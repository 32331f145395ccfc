import { expect, test } from "bun:test";
import { runSless, sharedServer } from "#test/server.ts";
import { zipOf } from "#test/v1.ts";
import { failedCodeSuite, needing, saying, settle } from "./failed-code.suite.ts";
import { change } from "./versions.suite.ts";

const server = sharedServer();

failedCodeSuite({ newTenant: () => server.tenant(), leftovers: (tenant) => tenant.stored() });

async function withOldCode() {
  const tenant = await server.tenant();
  await change(tenant, "POST /functions", { name: "f", language: "nodejs", code: saying("old") });
  return tenant;
}

test("a setting whose own build fails does not push the failed code out, and a discard ends both", async () => {
  const tenant = await withOldCode();
  const before = await tenant.stored();
  const { revision, buildError } = await settle(tenant, "PUT /functions/f/code", {
    files: needing("new", "ONE"),
  });
  expect(buildError).toEndWith("The build ended with an error (exit code 1).");
  expect(await settle(tenant, "PATCH /functions/f", { build_command: "echo no luck; exit 1" })).toMatchObject(
    {
      revision,
      code: saying("new"),
      buildError: expect.stringContaining("no luck"),
      failed_deploy: { settings: [{ name: "build_command", value: "echo no luck; exit 1" }] },
    },
  );

  expect((await tenant.api("DELETE /functions/f/failed-deploy?revision=other")).status).toBe(409);
  expect((await runSless(["discard", "f"], tenant.variables)).stdout).toContain("f serves version 1");
  expect(await tenant.settled("f")).toMatchObject({
    status: "ready",
    code: saying("old"),
    build_command: null,
  });
  expect(await tenant.stored()).toEqual(before);
});

test("code that is built and does not load stays too, and a later setting counts before the one sent with it", async () => {
  const tenant = await withOldCode();
  const files = {
    "app.js": `if (!process.env.B) throw new Error("no B");\n${saying("new")}`,
    "index.js": null,
  };
  const settings = { entrypoint: "app.js", build_command: "true", env: { A: "1" } };
  expect((await settle(tenant, "PATCH /functions/f/code", { files, settings })).buildError).toContain("no B");
  await settle(tenant, "PATCH /functions/f", { env: { A: "2", B: "b" } });
  expect((await tenant.api("GET /functions/f/files")).body).toMatchObject({ state: "kept", file: "app.js" });

  await change(tenant, "PATCH /functions/f/code", { files: {} });
  expect(await tenant.text("/f")).toBe("new2");
});

test("a zip whose first deploy failed stays, and what was left out of it is told", async () => {
  const tenant = await server.tenant();
  const form = new FormData();
  const zip = await zipOf({ ...needing("new", "ONE"), ".git/HEAD": "", "lib/.env": "A=1" });
  for (const [name, value] of Object.entries({ name: "f", language: "nodejs", archive: new Blob([zip]) }))
    form.set(name, value);
  expect((await tenant.api("POST /functions", form)).body.warnings).toEqual([
    expect.stringContaining(": lib/.env, .git/."),
  ]);
  await tenant.settled("f");

  expect((await tenant.api("DELETE /functions/f/failed-deploy")).body.error).toContain("none to go back to");
  expect(await settle(tenant, "PATCH /functions/f", { env: { A: "!" } })).toMatchObject({
    code: saying("new"),
  });
  await change(tenant, "PATCH /functions/f", { build_env_vars: { ONE: "1" } });
  expect(await tenant.text("/f")).toBe("new!");
});
