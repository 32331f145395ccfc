import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { historySuite, options } from "#history/history.suite.ts";
import { History } from "#history/history.ts";
import { scratchDirectory } from "#test/files.ts";
import { openSqlite } from "./database.ts";

describe("history on SQLite", () => {
  historySuite({
    newLocation: async () => join(scratchDirectory(), "history.db"),
    connect: openSqlite,
    fromTheFuture: "PRAGMA user_version = 99",
  });

  test("names a file that is no database", async () => {
    const path = join(scratchDirectory({ notes: "These are not tables. ".repeat(50) }), "notes");
    expect(await History.open(path, options).catch(String)).toContain(`Cannot open ${path}`);
  });
});
