// What two doors make of one function in states that the parity suite does not pass through.
import { expect, test } from "bun:test";
import { scratchDirectory } from "#test/files.ts";
import { runSless, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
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
