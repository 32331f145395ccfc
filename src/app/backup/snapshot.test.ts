import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DataDirectory } from "#app/data-directory.ts";
import { scratchDirectory } from "#test/files.ts";
import { Snapshot } from "./snapshot.ts";

const ORDER = ["objects.db", "queues.db", "history.db"];
const { signal } = new AbortController();

/** As a server does, it writes a file before an object names it, and removes it after. It ends with its input. */
const WRITER = `
  const { Database } = require("bun:sqlite");
  const { rmSync, writeFileSync } = require("node:fs");
  const databases = ${JSON.stringify(ORDER)}.map((name) => new Database(name));
  for (const database of databases)
    database.run("PRAGMA busy_timeout = 100000; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE t AS SELECT 0 AS n");
  process.stdin.on("end", () => process.exit()).resume();
  for (let n = 1; ; n++) {
    writeFileSync("archives/a/" + n, String(n));
    for (const database of databases) database.run("UPDATE t SET n = ?", [n]);
    rmSync("archives/a/" + (n - 1));
    if (n === 1) console.log("writing");
    if (n % 10 === 0) await Bun.sleep(1);
  }`;

test.each([
  ["without a lock", undefined],
  ["with the lock that a very busy server calls for", 0],
])("a snapshot %s is of one instant, across databases and files", async (_, triesWithoutLock) => {
  const path = scratchDirectory({ "archives/a/0": "0" });
  await using writer = Bun.spawn([process.execPath, "-e", WRITER], { cwd: path, stdin: "pipe" });
  await writer.stdout.getReader().read();

  const seen = new Set<number>();
  while (seen.size < 15) {
    using snapshot = await Snapshot.take(new DataDirectory(path), signal, triesWithoutLock);
    const copies = scratchDirectory();
    await snapshot.copyDatabases(copies, signal);
    const [objects, queues, history] = ORDER.map((name) => {
      using copy = new Database(join(copies, name));
      return copy.query("SELECT n FROM t").get().n;
    });
    expect(["0,0", "0,1", "1,1"]).toContain(`${objects - queues},${objects - history}`);
    const named = snapshot.entries().find((entry) => entry.path === `archives/a/${objects}`);
    expect(readFileSync(named.descriptor, "utf8")).toBe(String(objects));
    seen.add(objects);
  }
});
