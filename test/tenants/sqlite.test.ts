import { afterAll, describe, expect, test } from "bun:test";
import { SqliteStore } from "#store/sqlite/store.ts";
import { startReapers } from "#tenants/reapers/index.ts";
import { eventually } from "#test/eventually.ts";
import { reapersSuite, reaping } from "./reapers.suite.ts";
import { removalSuite } from "./removal.suite.ts";
import { startReplica } from "./replica.ts";
import { tenantsSuite } from "./tenants.suite.ts";

describe("tenants on one machine", () => {
  const sqlite = new SqliteStore(":memory:");
  afterAll(() => sqlite.close());
  const setting = {
    admin: () => sqlite,
    store: () => sqlite,
    start: ({ store = sqlite } = {}) => startReplica(store),
  };
  tenantsSuite(setting);
  reapersSuite(setting);
  removalSuite(setting);

  test("the reapers make pass after pass until shutdown", async () => {
    using replica = await setting.start();
    const context = reaping(replica);
    const shutdown = new AbortController();
    const { stopped } = startReapers({ ...context, signal: shutdown.signal, intervalMs: 1 });
    await eventually(() => expect(context.history.pruned).toBeGreaterThan(2));
    shutdown.abort();
    await stopped;
  });
});
