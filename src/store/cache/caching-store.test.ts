import { afterAll, describe, expect, spyOn, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { storeSuite } from "#store/store.suite.ts";
import { modify } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { cachingStore } from "./caching-store.ts";

const stop = new AbortController();
afterAll(() => stop.abort());

const newStore = () => new SqliteStore(join(scratchDirectory(), "objects.db"));
const caching = (store, { labels = undefined, directReads = 0 } = {}) =>
  cachingStore(store, { kinds: new Map([[ConfigMaps, { labels }]]), directReads, signal: stop.signal });
const namespace = "n";
const key = (name: string) => ({ namespace, name });
const settled = () => new Promise(setImmediate);

/** The same store, but its watches tell of a change only when `deliver` is called. */
function lagging(store) {
  const waiting = [];
  const watch = async function* (kind, options) {
    for await (const event of store.watch(kind, options)) {
      await new Promise((resolve) => waiting.push(resolve));
      yield event;
    }
  };
  const get = (_, name) => (name === "watch" ? watch : store[name].bind(store));
  return { store: new Proxy(store, { get }), deliver: () => waiting.shift()?.() };
}

async function loaded(cache, selection = { namespace }) {
  await cache.list(ConfigMaps, selection);
  await settled();
  return cache;
}

describe("CachingStore", () => {
  const shared = newStore();
  storeSuite(
    async () => {
      const namespace = crypto.randomUUID();
      return { store: await loaded(caching(shared), { namespace }), namespace };
    },
    { direct: () => shared },
  );

  test("its own writes show at once, however far the watch lags", async () => {
    const writes = {
      create: (store, it) => store.create(ConfigMaps, { metadata: it }),
      update: (store, it) =>
        modify(store, ConfigMaps, it, (map) => Object.assign(map, { data: { n: crypto.randomUUID() } })),
      hold: (store, it) =>
        modify(store, ConfigMaps, it, ({ metadata }) => Object.assign(metadata, { finalizers: ["a.io/b"] })),
      release: (store, it) => modify(store, ConfigMaps, it, ({ metadata }) => delete metadata.finalizers),
      delete: (store, it) => store.delete(ConfigMaps, it),
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(writes), "deliver"), fc.constantFrom("a", "b"));
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 30, size: "max" }), async (steps) => {
        const selection = { namespace: crypto.randomUUID() };
        const { store, deliver } = lagging(shared);
        const cache = await loaded(caching(store), selection);
        for (const [action, name] of steps) {
          const it = { ...selection, name };
          if (action === "deliver") deliver();
          else await writes[action](cache, it).catch((error) => expect(error).toBeInstanceOf(Problem));
          await settled();
          expect(await cache.get(ConfigMaps, it)).toEqual(await shared.get(ConfigMaps, it));
          expect((await cache.list(ConfigMaps, selection)).items).toEqual(
            (await shared.list(ConfigMaps, selection)).items,
          );
        }
      }),
      { numRuns: 60 },
    );
  });

  test("a write made on an outdated read is refused, and the next read is current", async () => {
    const truth = newStore();
    await truth.create(ConfigMaps, { metadata: key("a"), data: {} });
    const cache = await loaded(caching(lagging(truth).store));
    await modify(truth, ConfigMaps, key("a"), ({ data }) => Object.assign(data, { theirs: "1" }));
    const { data } = await modify(cache, ConfigMaps, key("a"), ({ data }) =>
      Object.assign(data, { ours: "1" }),
    );
    expect(data).toEqual({ theirs: "1", ours: "1" });
  });

  test("after a few reads the store is asked no more, and others' writes still arrive", async () => {
    const truth = newStore();
    const cache = caching(truth, { directReads: 2 });
    const [gets, watches] = [spyOn(truth, "get"), spyOn(truth, "watch")];
    for (const name of "ab") await cache.get(ConfigMaps, key(name));
    await settled();
    expect(watches).not.toHaveBeenCalled();

    await loaded(cache);
    await truth.create(ConfigMaps, { metadata: key("new") });
    gets.mockClear();
    await eventually(async () => expect(await cache.get(ConfigMaps, key("new"))).toBeDefined());
    expect(await cache.get(ConfigMaps, key("missing"))).toBeUndefined();
    expect(gets).not.toHaveBeenCalled();
  });

  test("polling one object starts no watch", async () => {
    const truth = newStore();
    const cache = caching(truth, { directReads: 2 });
    const lists = spyOn(truth, "list");
    for (let polls = 0; polls < 10; polls++) await cache.get(ConfigMaps, key("a"));
    expect(lists).not.toHaveBeenCalled();
  });

  test("whoever polls sees others' writes, even if the watch is silent", async () => {
    const truth = newStore();
    await truth.create(ConfigMaps, { metadata: key("changed"), data: {} });
    await truth.create(ConfigMaps, { metadata: key("deleted") });
    const cache = await loaded(caching(lagging(truth).store));
    const readFrom = (store) =>
      Promise.all(["changed", "deleted", "created"].map((name) => store.get(ConfigMaps, key(name))));
    await readFrom(cache);
    await modify(truth, ConfigMaps, key("changed"), ({ data }) => Object.assign(data, { built: "yes" }));
    await truth.delete(ConfigMaps, key("deleted"));
    await truth.create(ConfigMaps, { metadata: key("created") });
    await eventually(async () => expect(await readFrom(cache)).toEqual(await readFrom(truth)));
  });

  test("those who read directly see every write, and theirs show in the copy at once", async () => {
    const truth = newStore();
    const cache = await loaded(caching(lagging(truth).store));
    const direct = cache.readingDirectly();
    await truth.create(ConfigMaps, { metadata: key("theirs") });
    await direct.create(ConfigMaps, { metadata: key("ours") });
    const namesIn = async (store) =>
      (await store.list(ConfigMaps, { namespace })).items.map(({ metadata }) => metadata.name);
    expect(await namesIn(direct)).toEqual(["ours", "theirs"]);
    expect(await namesIn(cache)).toEqual(["ours"]);
  });

  test("what it does not copy is read from the store", async () => {
    const truth = newStore();
    const labels = { ours: "yes" };
    await truth.create(ConfigMaps, { metadata: { ...key("ours"), labels } });
    await truth.create(ConfigMaps, { metadata: key("theirs") });
    await truth.create(Secrets, { metadata: key("secret") });
    const watches = spyOn(truth, "watch");
    const cache = await loaded(caching(truth, { labels }), { namespace, labels });
    expect(await cache.get(ConfigMaps, key("theirs"))).toBeDefined();
    expect(await cache.get(Secrets, key("secret"))).toBeDefined();
    expect((await cache.list(ConfigMaps, { namespace })).items).toHaveLength(2);
    expect(watches.mock.calls).toEqual([[ConfigMaps, expect.objectContaining({ namespace, labels })]]);
  });

  test.each(["list", "watch"])("without the right to %s, every read goes to the store", async (verb) => {
    const truth = newStore();
    spyOn(truth, verb).mockImplementation(() => {
      throw new Problem("forbidden", "No.");
    });
    const cache = caching(truth);
    await cache.get(ConfigMaps, key("a"));
    await settled();
    await truth.create(ConfigMaps, { metadata: key("a") });
    expect(await cache.get(ConfigMaps, key("a"))).toBeDefined();
    expect(await cache.delete(ConfigMaps, key("a"))).toBe(true);
  });
});
