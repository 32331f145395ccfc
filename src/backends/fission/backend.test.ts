// What the backend writes for Fission itself. Nothing runs the objects here: `test/conformance` does that.
import { describe, expect, spyOn, test } from "bun:test";
import { FunctionService } from "#functions/service.ts";
import { functionSpec } from "#functions/spec.ts";
import { Pods } from "#store/pods.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { modify } from "#store/writes.ts";
import { KeyedLock } from "#support/async.ts";
import { eventually } from "#test/eventually.ts";
import { bundleOfTree } from "#test/server.ts";
import { FissionBackend } from "./backend.ts";
import { Environments, Functions, HttpTriggers, Packages } from "./objects/kinds.ts";
import { noPrefixing } from "./tenant-prefixing.ts";

const named = (name: string) => ({ namespace: "n", name });
const key = named("f");
const CODE = { "index.js": "module.exports = () => 1;" };
const BUILT = { ...CODE, "package.json": '{"dependencies": {"ms": "2.1.3"}}' };

function setUp(options = {}) {
  const [store, lock] = [new SqliteStore(":memory:"), new KeyedLock()];
  const seen = { builds: 0, triggersAwaited: 0, isLiveBroken: false };
  const answerOf = async ({ name }) => {
    const { spec } = await store.get(Functions, named(name));
    const error = seen.isLiveBroken && name === "f" ? { kind: "exception", message: "Broken" } : undefined;
    return Response.json({ version: spec.secrets[0].name.split("-").at(-1), error });
  };
  const prober = {
    reach: async (fn) => ({
      call: async () => ({ response: await answerOf(fn) }),
      async [Symbol.asyncDispose]() {},
    }),
    awaitTriggers: async () => void seen.triggersAwaited++,
  };
  const target = {
    store,
    lock,
    prefixing: noPrefixing,
    isCluster: true,
    prober: async () => prober,
    ...options,
  };
  const backend = new FissionBackend(target);
  const { build } = backend;
  backend.build = async (version, ...rest) => {
    if (version.build !== "succeeded") {
      seen.builds++;
      await modify(store, Packages, named(version.name), (pkg) => {
        pkg.spec.deployment = pkg.spec.source;
        pkg.status = { buildstatus: "succeeded" };
      });
    }
    return build.call(backend, version, ...rest);
  };
  const service = new FunctionService({ store, lock, backends: [backend] });
  const context = { key, signal: new AbortController().signal, timeoutMs: 9000, report() {} };
  const deploy = (settings: object, code = CODE) =>
    service.deploy({
      ...context,
      mode: "either",
      code: bundleOfTree(code),
      settings: functionSpec.parse({ runtime: "nodejs", ...settings }),
    });
  const live = () => store.get(Functions, key);
  return { store, target, backend, service, context, deploy, live, seen };
}

test("other images leave what is deployed as it is, and are built for afresh", async () => {
  const { store, target, service, context, deploy, live, seen } = setUp();
  const environment = async () => store.get(Environments, named((await live()).spec.environment.name));
  await deploy({}, BUILT);
  await deploy({ env: { A: "1" } }, BUILT);
  const pinned = await environment();
  expect([seen.builds, pinned.spec.runtime.container.lifecycle.postStart.exec.command.at(-2)]).toEqual([
    1,
    "/v2/specialize",
  ]);

  target.images = ["mirror.test/node-env-24:2"];
  expect(await deploy({ env: { A: "1" } }, BUILT)).toMatchObject({ version: 2 });
  expect(await environment()).toEqual(pinned);

  await deploy({ env: { A: "2" } }, BUILT);
  expect([seen.builds, (await environment()).spec.builder.image]).toEqual([
    2,
    "mirror.test/node-builder-24:2",
  ]);

  await service.rollBack(context);
  const { spec } = await environment();
  expect([spec.runtime, spec.builder]).toEqual([pinned.spec.runtime, undefined]);

  target.images = [];
  await deploy({ env: { A: "3" } }, { ...BUILT, other: "" });
  expect((await environment()).spec).toEqual(pinned.spec);
});

test("a switch writes each trigger that calls the function, and waits for the router to learn of that", async () => {
  const { store, deploy, seen } = setUp();
  await deploy({ route: { url: "/f", methods: ["GET"] } });
  const references = {
    second: { type: "name", name: "f" },
    weighted: { type: "function-weights", name: "", functionweights: { f: 50, g: 50 } },
    other: { type: "name", name: "g" },
  };
  for (const [name, functionref] of Object.entries(references))
    await store.create(HttpTriggers, {
      metadata: named(name),
      spec: { relativeurl: `/${name}`, methods: ["GET"], functionref },
    });
  const before = (await store.list(HttpTriggers)).items;

  await deploy({ route: { url: "/f", methods: ["GET"] }, env: { A: "1" } });

  const after = (await store.list(HttpTriggers)).items;
  const written = after.filter(
    ({ metadata }, index) => metadata.resourceVersion !== before[index].metadata.resourceVersion,
  );
  expect(written.map(({ metadata }) => metadata.name)).toEqual(["f-route", "second", "weighted"]);
  expect([after.map(({ spec }) => spec), seen.triggersAwaited]).toEqual([before.map(({ spec }) => spec), 1]);
});

test("a new Function has the zero values that Fission would write back, and keeps them", async () => {
  const { deploy, live } = setUp();
  const ExecutionStrategy = { MinScale: 0, MaxScale: 0, SpecializationTimeout: 0, TargetCPUPercent: 0 };
  for (const timeoutSec of [10, 20]) {
    await deploy({ timeoutSec });
    expect((await live()).spec).toMatchObject({ resources: {}, InvokeStrategy: { ExecutionStrategy } });
  }
});

test("with dynamic tenancy, each write of a pooled Function changes its spec, and a deploy of the same writes nothing", async () => {
  const { deploy, live, backend } = setUp({ hasDynamicTenancy: true });
  await deploy({});
  expect((await live()).spec.InvokeStrategy.ExecutionStrategy).toEqual({ ExecutorType: "poolmgr" });
  for (const write of [
    () => deploy({ private: true }),
    () => backend.updateServing(key, { format: 1, live: 7, shares: [] }),
  ]) {
    const before = await live();
    await write();
    const after = await live();
    expect(after.spec).not.toEqual(before.spec);
    await write();
    expect(await live()).toEqual(after);
  }
});

test("a version has the image that it was deployed with", async () => {
  const { deploy, backend } = setUp({ images: ["mirror.test/node-env:9"] });
  await deploy({});
  expect((await backend.read(key)).live.version.image).toBe("mirror.test/node-env:9");
});

describe("an always-on function", () => {
  const alwaysOn = { minScale: 2, maxScale: 3 };
  const strategy = {
    ExecutorType: "newdeploy",
    MinScale: 2,
    MaxScale: 3,
    SpecializationTimeout: 0,
    TargetCPUPercent: 0,
  };
  const strategyOf = ({ spec }) => spec.InvokeStrategy.ExecutionStrategy;
  const podOf = (name: string, { metadata, spec }) => ({
    metadata: {
      ...named(name),
      labels: {
        ...metadata.labels,
        functionName: "f",
        executorType: "newdeploy",
        environmentName: spec.environment.name,
      },
    },
    spec: { containers: [] },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });

  async function deployed() {
    const parts = setUp();
    await parts.deploy(alwaysOn);
    const executors: string[] = [];
    const update = parts.store.update.bind(parts.store);
    parts.store.update = (kind, object) => {
      if (kind === Functions) executors.push(strategyOf(object).ExecutorType);
      return update(kind, object);
    };
    const lists = spyOn(parts.store, "list");
    /** Acts as the executor does, once the deploy has made these writes and has listed the pods. */
    async function replacePod(name: string, next: () => Promise<object>, writes: string[]) {
      await eventually(() => expect(executors).toEqual(writes));
      lists.mockClear();
      await eventually(() => expect(lists.mock.calls.map(([kind]) => kind)).toContain(Pods));
      await parts.store.create(Pods, await next());
      await parts.store.delete(Pods, named(name));
    }
    return { ...parts, executors, replacePod };
  }

  test.each([{ memoryMb: 512 }, { labels: { team: "a" } }])(
    "is pooled until its pods end, for %j",
    async (change) => {
      const { store, service, deploy, live, executors, replacePod } = await deployed();
      await store.create(Pods, podOf("old", await live()));
      const deploying = deploy({ ...alwaysOn, ...change });
      await eventually(() => expect(executors).toEqual(["poolmgr"]));
      expect((await service.read(key)).live.settings).toMatchObject(alwaysOn);
      await replacePod("old", async () => podOf("new", await live()), ["poolmgr"]);
      expect(await deploying).toMatchObject({ ...alwaysOn, ...change });
      expect([executors, strategyOf(await live())]).toEqual([["poolmgr", "newdeploy"], strategy]);
    },
  );

  test.each([{ memoryMb: 512, labels: { team: "a" } }, { labels: { team: "b" } }, { labels: {} }])(
    "is pooled again if Fission recreates the old Deployment, for %j",
    async (change) => {
      const { store, deploy, live, executors, replacePod } = await deployed();
      await deploy({ ...alwaysOn, labels: { team: "a" } });
      const previous = await live();
      await store.create(Pods, podOf("old", previous));
      executors.length = 0;
      const deploying = deploy({ ...alwaysOn, ...change });
      await replacePod("old", async () => podOf("recreated", previous), ["poolmgr"]);
      await replacePod("recreated", async () => podOf("new", await live()), [
        "poolmgr",
        "newdeploy",
        "poolmgr",
      ]);
      await deploying;
      expect(executors).toEqual(["poolmgr", "newdeploy", "poolmgr", "newdeploy"]);
      expect(strategyOf(await live())).toEqual(strategy);
    },
  );

  test("keeps its Deployment for any other change", async () => {
    const { deploy, executors } = await deployed();
    await deploy({ ...alwaysOn, env: { A: "1" } });
    expect(executors).toEqual(["newdeploy"]);
  });

  test("goes back the same way if the change fails", async () => {
    const { deploy, live, executors, seen } = await deployed();
    const { spec } = await live();
    seen.isLiveBroken = true;
    await expect(deploy({ ...alwaysOn, memoryMb: 512 })).rejects.toThrow("Broken");
    expect([executors, (await live()).spec]).toEqual([
      ["poolmgr", "newdeploy", "poolmgr", "newdeploy"],
      spec,
    ]);
  });

  test("is made always-on again by recovery, if a deploy was cut off between its two writes", async () => {
    const { store, service, deploy, live } = await deployed();
    const list = store.list.bind(store);
    store.list = (kind, options) =>
      kind === Pods ? Promise.reject(new Error("Away.")) : list(kind, options);
    await expect(deploy({ ...alwaysOn, labels: { team: "a" } })).rejects.toThrow("Away.");
    store.list = list;
    expect(await new FissionBackend({ store }).findUnsettled(["n"], 10)).toEqual([key]);
    await service.tryRecover(key);
    expect(strategyOf(await live())).toEqual(strategy);
    expect(await new FissionBackend({ store }).findUnsettled(["n"], 10)).toEqual([]);
  });
});
