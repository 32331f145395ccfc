import { expect, test } from "bun:test";
import { FissionBackend } from "#backends/fission/backend.ts";
import { environmentFor } from "#backends/fission/environments.ts";
import { Environments, Functions, Packages, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { bundleOf } from "#bundle/index.ts";
import { FunctionService } from "#functions/service.ts";
import { functionSpec } from "#functions/spec.ts";
import { partOf } from "#functions/version.ts";
import { languageNamed } from "#languages/index.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import { modify } from "#store/writes.ts";
import { reapOnce } from "#tenants/reapers/index.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { eventually } from "#test/eventually.ts";
import { functionObject, packageObject } from "./objects.ts";
import { annotate, daysAgo, namespaceKey, newTenant, type Replica } from "./replica.ts";
import type { Setting } from "./tenants.suite.ts";

/** What the reapers need, with the real service. */
export function reaping(replica: Replica, lastCallAt = async (_namespace: string) => undefined) {
  const { store, lock } = replica;
  const site = {
    store,
    lock,
    archives: undefined,
    prefixing: tenantPrefixing,
    prober: async () => undefined,
  };
  const history = {
    pruned: 0,
    forgotten: [],
    lastCallAt,
    prune: async () => history.pruned++,
    forget: async (namespace: string) => history.forgotten.push(namespace),
  };
  return { ...replica, site, functions: new FunctionService(partsOf(site)), history, namespaceTtlDays: 30 };
}

export function partsOf(site) {
  const backend = new FissionBackend(site);
  return { store: site.store, lock: site.lock, backend, backends: [backend] };
}

export function deploy({ functions, signal }, key, { runtime = "nodejs", ...triggers } = {}) {
  const [path, text] =
    runtime === "nodejs" ? ["index.js", "module.exports = () => 1"] : ["main.py", "def main(): pass"];
  const code = bundleOf([{ path, content: Buffer.from(text), executable: false }]);
  const settings = functionSpec.parse({ runtime, ttlSec: 3600, verify: "never", ...triggers });
  return functions.deploy({ key, mode: "create", settings, code, signal, timeoutMs: 60_000, report() {} });
}

/** What the reapers do in either store. */
export function reapersSuite({ admin, start }: Setting) {
  const namesOf = async (kind, namespace: string) =>
    (await admin().list(kind, { namespace })).items.map(({ metadata }) => metadata.name);

  async function sendAway({ tenants }: Replica, namespaces: string[]) {
    const lastActiveAt = daysAgo(31);
    for (const namespace of namespaces) {
      await annotate(admin(), namespace, { [annotations.lastActiveAt]: lastActiveAt });
      await eventually(() => expect(tenants.get(namespace)).toMatchObject({ lastActiveAt }));
    }
  }

  test("expired functions, orphans and unused Environments go, but not while a deploy holds them", async () => {
    using replica = await start();
    const context = reaping(replica);
    const namespace = await replica.signUp();
    await replica.tenants.setQuota(namespace, { functions: 5 });
    await deploy(context, { namespace, name: "lives" });
    const kept = await namesOf(Packages, namespace);
    await deploy(context, { namespace, name: "expired" }, { runtime: "python" });
    await deploy(context, { namespace, name: "orphaned" });
    await modify(admin(), Functions, { namespace, name: "expired" }, ({ metadata }) => {
      metadata.annotations[annotations.expiresAt] = daysAgo(1);
    });
    await admin().delete(Functions, { namespace, name: "orphaned" });
    const unused = environmentFor(namespace, languageNamed("nodejs"), { memoryMb: 512 });
    await admin().create(Environments, unused);
    await admin().create(Environments, { ...unused, metadata: { namespace, name: "by-hand" } });
    await admin().create(Packages, packageObject(namespace, "by-hand"));

    await replica.lock.run(`${namespace}/expired`, () => reapOnce(context));
    expect(await namesOf(Functions, namespace)).toEqual(["expired", "lives"]);
    await reapOnce(context);
    expect(await namesOf(Functions, namespace)).toEqual(["lives"]);
    expect(await namesOf(Packages, namespace)).toEqual(["by-hand", ...kept]);
    expect(await namesOf(Environments, namespace)).toEqual([
      "by-hand",
      expect.stringMatching(/^sless-nodejs-256-/),
    ]);
    expect(context.history.pruned).toBe(2);
  });

  test("what the provider made outside tenants' namespaces is left alone", async () => {
    using replica = await start();
    const namespace = "someone-elses";
    await admin().create(Namespaces, { metadata: namespaceKey(namespace) });
    await admin().create(Environments, environmentFor(namespace, languageNamed("nodejs"), { memoryMb: 256 }));
    await admin().create(Packages, packageObject(namespace, "orphan", partOf({ namespace, name: "gone" })));
    await reapOnce(reaping(replica));
    expect(await namesOf(Packages, namespace)).toEqual(["orphan"]);
    expect(await namesOf(Environments, namespace)).toHaveLength(1);
  });

  test("only a namespace of the platform's that is empty and long unused is removed, whatever fails for another", async () => {
    using replica = await start();
    const { tenants } = replica;
    const [idle, recent, ...spared] = await Promise.all(Array.from({ length: 8 }, replica.signUp));
    const [withFunction, withWorkload, called, suspended, unlucky, returning] = spared;
    const adopted = newTenant();
    await admin().create(Namespaces, { metadata: namespaceKey(adopted.namespace) });
    await tenants.ensure(adopted);
    await admin().create(Functions, functionObject(withFunction, "hello"));
    const timer = { cron: "@hourly", functionref: { type: "name", name: "hello" } };
    await admin().create(TimeTriggers, { metadata: { namespace: withWorkload, name: "job" }, spec: timer });
    await tenants.suspend(suspended);
    await sendAway(replica, [idle, adopted.namespace, ...spared]);

    const context = reaping(replica, async (namespace) => {
      if (namespace === unlucky) throw new Error("The database is away.");
      if (namespace === returning)
        await annotate(admin(), returning, { [annotations.lastActiveAt]: daysAgo(0) });
      return Date.parse(daysAgo(namespace === called ? 29 : 40));
    });
    await reapOnce({ ...context, namespaceTtlDays: 0 });
    expect(context.history.forgotten).toEqual([]);
    await reapOnce({ ...context, workloadKinds: [TimeTriggers] });
    expect(context.history.forgotten).toEqual([idle]);
    await eventually(() => expect(tenants.get(idle)).toBeUndefined());
    for (const namespace of [recent, adopted.namespace, ...spared])
      expect(tenants.get(namespace)).toBeDefined();
    expect(replica.warnings).toContain("Could not clean up; will try again: The database is away.");
    for (const namespace of spared)
      await annotate(admin(), namespace, { [annotations.lastActiveAt]: daysAgo(0) });
  });

  test("a removal that lost its process is finished", async () => {
    using replica = await start();
    const namespace = await replica.signUp();
    await admin().create(Functions, functionObject(namespace, "hello"));
    await annotate(admin(), namespace, { [annotations.removing]: "true" });
    await eventually(() => expect(replica.tenants.leaving()).toEqual([namespace]));
    const context = reaping(replica);
    await reapOnce(context);
    expect(await namesOf(Functions, namespace)).toEqual([]);
    expect(context.history.forgotten).toEqual([namespace]);
    await eventually(() => expect(replica.tenants.leaving()).toEqual([]));
  });
}
