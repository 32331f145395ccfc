import { Database } from "bun:sqlite";
import { afterAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { brokerSuite } from "#queue/broker.suite.ts";
import { silentLog } from "#support/log.ts";
import { scratchDirectory } from "#test/files.ts";
import { SqliteBroker } from "./broker.ts";

describe("the broker on SQLite", () => {
  const life = new AbortController();
  afterAll(() => life.abort());
  const at = (path: string) => new SqliteBroker({ path, signal: life.signal, log: silentLog });
  brokerSuite(() => at(join(scratchDirectory(), "queues.db")));

  test("a file of a newer format is refused, and left as it is", async () => {
    const path = join(scratchDirectory(), "queues.db");
    using file = new Database(path);
    file.run("PRAGMA user_version = 99");
    await expect(at(path).declare({ namespace: "ann", name: "q" })).rejects.toMatchObject({
      code: "unavailable",
    });
    expect(file.query("SELECT name FROM sqlite_schema").all()).toEqual([]);
  });
});
