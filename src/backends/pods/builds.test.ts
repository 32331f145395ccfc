// What is too slow or too narrow a moment for the cluster suite. No Job runs here.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { ConfigMaps, Namespaces } from "#store/core-kinds.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { KeyedLock } from "#support/async.ts";
import { silentLog } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { scratchDirectory } from "#test/files.ts";
import { Builds } from "./builds.ts";
import { Cluster } from "./cluster.ts";
import { Sweeper } from "./sweeper.ts";
import { createVersion } from "./version-config-map.ts";

const key = { namespace: "tenant", name: "f" };
const TAG = "a".repeat(32);

async function partsWith(registry: object, settings: object = {}) {
  const store = new SqliteStore(join(scratchDirectory(), "objects.db"));
  await store.create(Namespaces, { metadata: { namespace: "", name: key.namespace } });
  const erased: string[] = [];
  return {
    ...{ store, erased, registry, cluster: new Cluster(store), lock: new KeyedLock(), log: silentLog },
    uploads: { async delete() {}, deleteAll: async (prefix: string) => erased.push(prefix) },
    settings: { registry: "r.test", buildNamespace: "builds", sweepAfterMs: 0, ...settings },
    [Symbol.dispose]: () => store.close(),
  };
}

function registryWithOneImage(onPin = async () => {}) {
  const removed: string[] = [];
  return {
    removed,
    tagsOf: async () => [TAG, "an-administrators-own"],
    pin: () => onPin().then(() => "r.test/tenant@sha256:aa"),
    remove: async (image: string) => void removed.push(image),
  };
}

test("an outage that lasts ends a build after its last try, with every cause", async () => {
  let asked = 0;
  using parts = await partsWith({
    pin: () => Promise.reject(new Problem("unavailable", `Away ${++asked}.`)),
  });
  const build = { version: { key, id: "1" }, recipe: { tag: TAG }, async requireWanted() {} };
  const failure = await new Builds(parts, [0, 0])
    .imageOf(build, new AbortController().signal)
    .catch((error) => error);
  expect([failure.code, ...failure.message.split("\n")]).toEqual([
    "build_failed",
    "Away 3.",
    "Try 1 was interrupted. Away 1.",
    "Try 2 was interrupted. Away 2.",
    expect.stringContaining("given up after 3 tries"),
  ]);
});

test("an unused image is removed, unless a version takes it up while it is being looked at", async () => {
  using unused = await partsWith(registryWithOneImage());
  await new Sweeper(unused).sweep(key.namespace);
  expect(unused.registry.removed).toEqual(["r.test/tenant@sha256:aa"]);

  const deploy = () => createVersion(taken.store, key, { id: "1", recipe: { tag: `r.test/tenant:${TAG}` } });
  using taken = await partsWith(registryWithOneImage(deploy));
  await new Sweeper(taken).sweep(key.namespace);
  expect(taken.registry.removed).toEqual([]);
});

test("nothing is removed before it has been unused for the set time", async () => {
  using parts = await partsWith(registryWithOneImage(), { sweepAfterMs: 60_000 });
  const sweeper = new Sweeper(parts);
  const version = await createVersion(parts.store, key, { id: "1" });
  await sweeper.sweep(key.namespace);
  await parts.store.delete(ConfigMaps, { ...key, name: version.name });
  expect(await sweeper.sweep(key.namespace)).toBeWithin(1, 60_001);
  expect([parts.registry.removed, parts.erased]).toEqual([[], []]);

  parts.settings.sweepAfterMs = 0;
  expect(await sweeper.sweep(key.namespace)).toBeUndefined();
  expect([parts.registry.removed.length, parts.erased]).toEqual([1, ["tenant/versions/f/"]]);
});
