// The service on Fission's objects in memory. Nothing runs them, so a test decides what loads.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { FissionBackend } from "#backends/fission/backend.ts";
import { noPrefixing } from "#backends/fission/tenant-prefixing.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { KeyedLock } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { bundleOfTree } from "#test/server.ts";
import { FunctionService } from "./service.ts";
import { functionSpec } from "./spec.ts";

function setUp() {
  const [store, lock] = [new SqliteStore(":memory:"), new KeyedLock()];
  const backend = Object.assign(new FissionBackend({ store, lock, prefixing: noPrefixing }), {
    canLoad: async () => true,
    load: async (_, { adapter }) =>
      adapter.env.BROKEN ? Promise.reject(new Problem("load_failed", "Broken.")) : {},
    async awaitActive() {},
  });
  const service = new FunctionService({ store, lock, backends: [backend] });
  const context = (name = "f") => ({
    key: { namespace: "n", name },
    signal: new AbortController().signal,
    timeoutMs: 9000,
    report() {},
  });
  const deploy = (settings: object, name = "f") =>
    service.deploy({
      ...context(name),
      mode: "either",
      code: bundleOfTree({ "index.js": "module.exports = () => 1;" }),
      settings: functionSpec.parse({ runtime: "nodejs", ...settings }),
    });
  return { service, context, deploy };
}

test("only what the code sees makes a version, and a rollback leaves the function's own settings", async () => {
  const { service, context, deploy } = setUp();
  await deploy({ memoryMb: 64 });
  const own = { private: true, schedule: "@daily", route: { url: "/f", methods: ["GET"] } };
  expect(await deploy({ memoryMb: 64, ...own })).toMatchObject({ version: 1 });
  expect(await deploy({ memoryMb: 128, ...own })).toMatchObject({ version: 2 });
  expect(await service.rollBack(context())).toMatchObject({ version: 1, memoryMb: 64, ...own });
  await expect(service.rollBack(context(), { number: 7 })).rejects.toThrow("no version 7. It keeps: 1, 2");
});

test("a route that another function has is refused, and nothing of the deploy is left", async () => {
  const { service, deploy } = setUp();
  const route = { url: "/a/{id}", methods: ["GET"] };
  await deploy({ route });
  await expect(deploy({ route: { ...route, url: "/a/{other}" } }, "g")).rejects.toThrow("for the function f");
  expect(await service.read({ namespace: "n", name: "g" })).toMatchObject({ versions: [] });
});

test("whatever is deployed, fails or is rolled back, a number always means the same version", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom("deploy", "fail", "roll back"), { maxLength: 8 }),
      async (steps) => {
        const { service, context, deploy } = setUp();
        let [newest, live, previous] = [1, 1, 0];
        await deploy({ env: { N: "1" } });
        const actions = {
          fail: () => expect(deploy({ env: { BROKEN: "yes" } })).rejects.toThrow("Broken."),
          deploy() {
            [previous, live] = [live, ++newest];
            return deploy({ env: { N: String(live) } });
          },
          "roll back"() {
            if (!previous) return expect(service.rollBack(context())).rejects.toThrow("no previous version");
            [previous, live] = [live, previous];
            return service.rollBack(context());
          },
        };
        for (const step of steps) {
          await actions[step]();
          expect(await service.describe(context().key)).toMatchObject({
            version: live,
            env: { N: String(live) },
          });
          expect((await service.read(context().key)).versions).toHaveLength(previous ? 2 : 1);
        }
      },
    ),
    { numRuns: 25 },
  ));
