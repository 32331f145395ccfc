import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ConfigMaps } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { storeSuite } from "#store/store.suite.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { SqliteStore } from "./store.ts";

const newPath = () => join(scratchDirectory(), "objects.db");
const key = { namespace: "n", name: "a" };

describe("SqliteStore", () => {
  const store = new SqliteStore(newPath());
  storeSuite(async () => ({ store, namespace: crypto.randomUUID() }));

  test("objects outlive the process, versions go on, and a watch from before has expired", async () => {
    const path = newPath();
    const first = new SqliteStore(path);
    const { resourceVersion } = await first.list(ConfigMaps);
    const created = await first.create(ConfigMaps, { metadata: key });
    first.close();

    const second = new SqliteStore(path);
    expect(await second.get(ConfigMaps, key)).toEqual(created);
    const updated = await second.update(ConfigMaps, { ...created, data: { a: "b" } });
    expect(Number(updated.metadata.resourceVersion)).toBeGreaterThan(
      Number(created.metadata.resourceVersion),
    );
    const events = Array.fromAsync(
      second.watch(ConfigMaps, { resourceVersion, signal: new AbortController().signal }),
    );
    await expect(events).rejects.toMatchObject({ code: "expired" });
  });

  test("a change is not acknowledged unless its log reaches the disk", async () => {
    const path = newPath();
    const own = new SqliteStore(path);
    // SQLite goes on writing to the log that it has open.
    renameSync(`${path}-wal`, `${path}-moved`);
    mkdirSync(`${path}-wal`);
    await expect(own.create(ConfigMaps, { metadata: key })).rejects.toThrow("may not be on disk");
    const shown = await own.get(ConfigMaps, key);
    await expect(own.update(ConfigMaps, shown)).rejects.toThrow("may not be on disk");
    renameSync(`${path}-wal`, `${path}-folder`);
    renameSync(`${path}-moved`, `${path}-wal`);
    expect(await own.update(ConfigMaps, shown)).toEqual(shown);
  });

  test("the generation counts changes of intent, not of status or metadata", async () => {
    const created = await store.create(ConfigMaps, { metadata: key });
    const labelled = await store.update(ConfigMaps, {
      metadata: { ...created.metadata, labels: { a: "b" } },
      status: 1,
    });
    const edited = await store.update(ConfigMaps, { ...labelled, data: { a: "b" } });
    expect([created, labelled, edited].map(({ metadata }) => metadata.generation)).toEqual([1, 1, 2]);
  });

  test("an informer that falls behind the feed lists again", async () => {
    const own = new SqliteStore(newPath());
    const stop = new AbortController();
    const informer = await Informer.start(own, ConfigMaps, { signal: stop.signal, log: silentLog });
    const data = { large: "x".repeat(1_000_000) };
    await Promise.all(
      [..."abcdefghijkl"].map((name) => own.create(ConfigMaps, { metadata: { ...key, name }, data })),
    );
    await eventually(() => expect(informer.all()).toHaveLength(12));
    stop.abort();
  });

  test("a file of a newer format, or no database at all, is refused and left alone", () => {
    const path = newPath();
    new Database(path).run("PRAGMA user_version = 99");
    expect(() => new SqliteStore(path)).toThrow("has format 99");
    const junk = join(scratchDirectory({ "objects.db": "no database".repeat(99) }), "objects.db");
    expect(() => new SqliteStore(junk)).toThrow(`Cannot open ${junk}`);
  });
});
