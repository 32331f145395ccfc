import { expect, test } from "bun:test";
import { join } from "node:path";
import { app, BUILD_COMMAND } from "#test/app.ts";
import { scratchDirectory, writeTree } from "#test/files.ts";
import { runSless, sharedServer } from "#test/server.ts";

const server = sharedServer();

async function project(variables = {}) {
  const tenant = await server.tenant();
  const directory = join(scratchDirectory(), "shop");
  writeTree(directory, app);
  const environment = {
    SLESS_ENDPOINT: server.url,
    SLESS_API_TOKEN: tenant.token,
    SLESS_DATA_DIR: "",
    ...variables,
  };
  const sless = (...args: string[]) => runSless(args, environment);
  return { tenant, sless, deploy: (...flags: string[]) => sless("deploy", directory, ...flags) };
}

test("an app needs no flag, its style is told, and it can be called at any path", async () => {
  const { tenant, sless, deploy } = await project();
  expect(await deploy()).toEqual({
    status: 0,
    stdout: `${server.url}/fn/${tenant.namespace}/shop\n`,
    stderr: expect.stringMatching(
      /^Creating shop…\nHandler style: http\nIts own host: http:\/\/shop-\w+\.localhost:\d+\n$/,
    ),
  });
  expect(await tenant.text("/shop/a", { method: "PUT" })).toBe("PUT /a unbuilt");
  expect((await sless("invoke", "shop", "-X", "delete", "--path", "/a?b")).stdout).toBe(
    "DELETE /a?b unbuilt",
  );
});

test("each flag sets its setting, and a warning is told once, for the code that it is about", async () => {
  const { tenant, deploy } = await project({ WORD: "hunter2" });
  const first = await deploy(
    ...["--handler-style", "http", "--build-command", BUILD_COMMAND, "--route", "/narrow"],
    ...["--build-env-vars", "WORD", "--build-env-vars", "OTHER=a=b", "--methods", "get,put"],
    ...["--memory-mb", "512", "--timeout-sec", "9"],
  );
  expect(first.stdout).toBe(`${server.url}/fn/${tenant.namespace}/narrow\n`);
  expect(first.stderr).toMatch(
    /Building…\nWarning: [^\n]*use \/narrow\/\*\.\nHandler style: http\nIts own host.*\n$/,
  );
  expect(await tenant.text("/narrow")).toBe("GET / 7");

  const second = await deploy("--route", "/wide/*", "--build-env-vars", "WORD=abc", "--json");
  expect(second.stderr).not.toContain("Warning");
  expect(JSON.parse(second.stdout)).toMatchObject({
    requested_handler_style: "http",
    build_env_vars: ["OTHER", "WORD"],
    route: "/wide/*",
    methods: ["GET", "PUT"],
    memory_mb: 512,
    timeout_sec: 9,
  });
  await deploy("--build-command", "", "--methods", "*");
  expect(await tenant.text("/wide/a", { method: "PATCH" })).toBe("PATCH /a unbuilt");
});

test("methods that were named outlast a change of route, even the default ones", async () => {
  const { tenant, deploy } = await project();
  const methodsAfter = async (...flags: string[]) =>
    JSON.parse((await deploy(...flags, "--json")).stdout).methods;
  expect(await methodsAfter("--route", "/shop/*")).toEqual(["*"]);
  expect(await methodsAfter("--route", "/shop")).toEqual(["GET", "POST"]);
  await deploy("--methods", "GET,POST");
  expect(await methodsAfter("--route", "/shop/*")).toEqual(["GET", "POST"]);

  await tenant.api("PATCH /functions/shop", { route: null });
  expect((await deploy("--methods", "PUT")).stderr).toContain(
    "--methods is ignored, since shop has no route",
  );
});

test.each(["hunter2", "=hunter2"])("the build variable %j is refused, and not repeated", async (text) => {
  const { deploy } = await project();
  expect(await deploy("--build-env-vars", "A=b", "--build-env-vars", text)).toEqual({
    status: 2,
    stdout: "",
    stderr: "sless: --build-env-vars number 2 is neither NAME=value nor the name of an exported variable.\n",
  });
});

test.each([
  [["--memory-mb", "1g"], "whole number"],
  [["--handler-style", "asgi"], 'nodejs has no style "asgi"'],
  [["--methods", "FETCH"], "methods"],
])("%j is a usage error", async (flags, complaint) => {
  const { deploy } = await project();
  expect(await deploy(...flags)).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(complaint),
  });
});
