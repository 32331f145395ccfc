// Handler styles and build settings, through `/v1`.
import { expect, test } from "bun:test";
import { app, BUILD_COMMAND, lambda } from "#test/app.ts";
import { sharedServer } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";

const server = sharedServer();

const namesTheSetting = [expect.stringContaining("handler_style")];

test("a service is built with variables that are never shown, and whose Secret goes when they do", async () => {
  const v1 = await V1.of(await server.tenant());
  const held = async () => (await v1.tenant.stored()).filter((name) => name.includes("sless-platform-env-"));
  const fields = { runtime: "nodejs", build_command: BUILD_COMMAND, build_env_vars: { WORD: "hunter2" } };
  const first = await v1.apply("/services/s", fields, app);
  expect(first).toMatchObject({
    phase: "Ready",
    entrypoint: null,
    handler_style: "auto",
    detected_handler_style: "http",
    build_command: BUILD_COMMAND,
    build_env_names: ["WORD"],
  });
  expect(JSON.stringify(first)).not.toContain("hunter2");
  expect(await v1.tenant.text("/s/a", { method: "PATCH" })).toBe("PATCH /a 7");
  expect((await v1.tenant.api("GET /functions/s")).body).toMatchObject({
    entrypoint: null,
    file: "index.js",
    handler_style: "http",
    build_env_vars: ["WORD"],
  });

  const sentBack = await v1.apply("/services/s", { ...first, secret_env_vars: { KEY: "k" } });
  expect(sentBack).toMatchObject({ phase: "Ready", build_env_revision: first.build_env_revision });
  const changed = await v1.apply("/services/s", { build_env_vars: { WORD: "abc" } });
  expect(changed.build_env_revision).not.toBe(first.build_env_revision);
  expect([await v1.tenant.text("/s"), (await held()).length]).toEqual(["GET / 3", 2]);

  await v1.apply("/services/s", { build_command: null, build_env_vars: {} });
  expect([await v1.tenant.text("/s"), (await held()).length]).toEqual(["GET / unbuilt", 1]);
});

test("a Lambda handler that is run as an event is warned of, until its style is set", async () => {
  const v1 = await V1.of(await server.tenant());
  const fields = { runtime: "nodejs", entrypoint: "handler.handler" };
  expect(await v1.apply("/services/s", fields, lambda)).toMatchObject({
    detected_handler_style: "event",
    warnings: namesTheSetting,
  });
  expect((await v1.tenant.api("GET /functions/s")).body.warnings).toEqual(namesTheSetting);
  expect(await v1.apply("/jobs/j", { ...fields, run_id: 1 }, lambda)).toMatchObject({
    phase: "Succeeded",
    detected_handler_style: "event",
    warnings: namesTheSetting,
  });

  expect((await v1.send("PATCH /services/s", { handler_style: "lambda" })).body).not.toHaveProperty(
    "warnings",
  );
  const told = await v1.settled("/services/s");
  expect([told.handler_style, told.detected_handler_style, told.warnings]).toEqual([
    "lambda",
    "lambda",
    undefined,
  ]);
  expect((await v1.tenant.call("/s")).status).toBe(401);
});

test.each([
  ["/functions", { runtime: "python3.11", handler_style: "fetch" }, 'python has no style "fetch"'],
  ["/functions", { runtime: "nodejs", build_env_vars: { A: "x".repeat(300_000) } }, "SLESS_MAX_ENV_KB"],
  ["/jobs", { function_ref: "f", handler_style: "lambda" }, "handler_style: a job with function_ref"],
  ["/jobs", { function_ref: "f", build_command: "" }, "build_command: a job with function_ref"],
  ["/jobs", { function_ref: "f", build_env_vars: { A: "a" } }, "build_env_vars: a job with function_ref"],
])("a bad setting for %s is refused by name, and leaves nothing (%#)", async (path, fields, error) => {
  const v1 = await V1.of(await server.tenant());
  const code = "runtime" in fields ? handling("1") : undefined;
  expect((await v1.send(`POST ${path}`, { name: "it", ...fields }, code)).body.error).toContain(error);
  expect(await v1.tenant.stored()).toEqual([]);
});
