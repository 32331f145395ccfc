// The service on Fission's objects in memory. Nothing runs them, so a test decides what loads.

import { expect, test } from "bun:test";
import fc from "fast-check";
import { FissionBackend } from "#backends/fission/backend.ts";
import { Functions, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { noPrefixing } from "#backends/fission/tenant-prefixing.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { KeyedLock } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { bundleOfTree } from "#test/server.ts";
import { attemptOf } from "./attempts.ts";
import { FunctionService } from "./service.ts";
import { functionSpec } from "./spec.ts";

function setUp(declarations?: object) {
  const [store, lock] = [new SqliteStore(":memory:"), new KeyedLock()];
  const backend = Object.assign(new FissionBackend({ store, lock, prefixing: noPrefixing }), {
    canLoad: async () => true,
    load: async (_, { adapter }) =>
      adapter.env.BROKEN ? Promise.reject(new Problem("load_failed", "Broken.")) : {},
    async awaitActive() {},
  });
  const service = new FunctionService({ store, lock, backends: [backend], declarations });
  const context = (name = "f") => ({
    key: { namespace: "n", name },
    signal: new AbortController().signal,
    timeoutMs: 9000,
    report() {},
  });
  const deploy = (settings: object, name = "f", more = {}) =>
    service.deploy({
      ...context(name),
      ...more,
      mode: "either",
      code: bundleOfTree({ "index.js": "module.exports = () => 1;" }),
      settings: functionSpec.parse({ runtime: "nodejs", ...settings }),
    });
  return { service, context, deploy, store, backend };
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

test("with no platform a schedule is left to Fission's timer, in that timer's spelling, and an outside edit shows", async () => {
  const { service, context, deploy, store } = setUp();
  expect(await deploy({ schedule: "0 9 * * 6-7" })).toMatchObject({ schedule: "0 9 * * 6-7" });
  const trigger = await store.get(TimeTriggers, context("f-schedule").key);
  expect(trigger.spec.cron).toBe("0 9 * * 6,0");
  await store.update(TimeTriggers, { ...trigger, spec: { ...trigger.spec, cron: "@daily" } });
  expect(await service.describe(context().key)).toMatchObject({ schedule: "@daily" });
});

test("a route that another function has is refused, and nothing of the deploy is left", async () => {
  const { service, deploy } = setUp();
  const route = { url: "/a/{id}", methods: ["GET"] };
  await deploy({ route });
  await expect(deploy({ route: { ...route, url: "/a/{other}" } }, "g")).rejects.toThrow("for the function f");
  expect(await service.read({ namespace: "n", name: "g" })).toMatchObject({ versions: [] });
});

test("a deploy that fails at its last trigger takes its new route back with its new access", async () => {
  const { service, context, deploy, store } = setUp();
  await deploy({});
  const create = store.create.bind(store);
  store.create = (kind, object) =>
    kind === TimeTriggers ? Promise.reject(new Error("Away.")) : create(kind, object);
  const settings = { private: true, route: { url: "/f", methods: ["GET"] }, schedule: "@daily" };
  await expect(deploy(settings)).rejects.toThrow("Away.");
  expect(await service.describe(context().key)).toMatchObject({ private: false, route: undefined });
});

/** A sless.io object in its second generation. */
const declared = (awaitsDeploy = false) => ({
  find: () => ({ uid: "u", settings: { edition: "2" } }),
  findRivals: async () => [],
  awaitsDeploy: async () => awaitsDeploy,
});

test("only the operator changes a function whose object has a change still to be deployed", async () => {
  const { deploy } = setUp(declared(true));
  await expect(deploy({})).rejects.toThrow("is being deployed");
  expect(await deploy({}, "f", { owner: { uid: "u", generation: 2 } })).toMatchObject({ edition: "2" });
});

test.each([
  ["stays for its object to deploy again", declared(), true],
  ["goes if no object declares it", undefined, false],
])("the code of a function that was lost %s", async (_, declarations, isKept) => {
  const { service, context, deploy, store } = setUp(declarations);
  const { code } = await deploy({});
  await store.delete(Functions, context().key);
  await service.tryRecover(context().key);
  expect((await service.findCode(context().key, code.hash)) !== undefined).toBe(isKept);
});

test.each([
  [1, undefined],
  [2, "succeeded"],
])("an interrupted deploy of generation %d, with the object at 2, ends as %p", async (generation, status) => {
  const { service, context, deploy, backend } = setUp(declared());
  const { prepare, load } = backend;
  const stopping = new AbortController();
  backend.prepare = async (...given) => ({ ...(await prepare.apply(backend, given)), needsBuild: true });
  backend.load = async () => stopping.abort();
  const request = { owner: { uid: "u", generation }, detaches: true, signal: stopping.signal };
  await expect(deploy({}, "f", request)).rejects.toThrow("aborted");
  backend.load = load;
  await service.resume(context());
  expect((await service.describe(context().key))?.status).toBe(status);
});

/** A function whose next deploy is an attempt, and a way to change its settings alone. */
async function withAttempts(settings: object) {
  const parts = setUp();
  const { service, context, deploy, backend } = parts;
  await deploy(settings);
  const { prepare } = backend;
  backend.prepare = async (...given) => ({ ...(await prepare.apply(backend, given)), needsBuild: true });
  const change = (changes: object) =>
    service.amend(context(), async (input) => ({ settings: { ...input.settings, ...changes } }));
  return { ...parts, change };
}

test("an interrupted deploy keeps its code through a later change, and does not undo that", async () => {
  const { service, context, deploy, backend, change } = await withAttempts({});
  const [{ load }, stopping] = [backend, new AbortController()];
  backend.load = async () => stopping.abort();
  const request = { detaches: true, signal: stopping.signal };
  await expect(deploy({ env: { A: "1" } }, "f", request)).rejects.toThrow("aborted");
  backend.load = load;
  await change({ private: true });
  await service.resume(context());
  expect(await service.describe(context().key)).toMatchObject({ version: 1, private: true });
  expect(attemptOf(await service.read(context().key))?.failure).toContain("cancelled");
});

test("the variables that wait with failed code are the same however many versions follow", async () => {
  const { service, context, deploy, change } = await withAttempts({ env: { MODE: "old", REVOKED: "x" } });
  const env = { MODE: "new", REVOKED: "x", BROKEN: "yes" };
  await expect(deploy({ env }, "f", { detaches: true })).rejects.toThrow("Broken.");
  for (const N of ["1", "2", "3"]) await change({ env: { MODE: "old", N } });
  const input = await service.inputOf(await service.read(context().key));
  expect((await input.latestSettings()).env).toEqual({ MODE: "new", BROKEN: "yes", N: "3" });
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
