import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { historySuite } from "#history/history.suite.ts";
import { History } from "#history/history.ts";
import { scratchDirectory } from "#test/files.ts";
import { options } from "#test/history.ts";
import { openSqlite } from "./database.ts";

describe("history on SQLite", () => {
  historySuite({
    newLocation: async () => join(scratchDirectory(), "history.db"),
    connect: openSqlite,
    fromTheFuture: "PRAGMA user_version = 99",
  });

  test("the event loop turns while a statement runs", async () => {
    const database = await openSqlite(join(scratchDirectory(), "history.db"));
    let turns = 0;
    const ticking = setInterval(() => turns++);
    const counted = await database.query(
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1) SELECT MAX(i) AS last FROM n",
      1_000_000,
    );
    clearInterval(ticking);
    await database.close();
    expect(counted).toEqual([{ last: 1_000_000 }]);
    expect(turns).toBeGreaterThan(0);
  });

  test("what is asked after closing fails, and does not hang", async () => {
    const database = await openSqlite(join(scratchDirectory(), "history.db"));
    await database.close();
    expect(await database.query("SELECT 1").catch(String)).toContain("The database is closed.");
  });

  test("names a file that is no database", async () => {
    const path = join(scratchDirectory({ notes: "These are not tables. ".repeat(50) }), "notes");
    expect(await History.open(path, options).catch(String)).toContain(`Cannot open ${path}`);
  });
});
