import { expect, test } from "bun:test";
import { call, type Fixture, now } from "#test/history.ts";
import { DAY_MS } from "./records.ts";

export function counterSuite({ engine, open }: Fixture) {
  test("replicas add up counters that outlast pruning and a new rollout, and go with their function", async () => {
    const location = await engine.newLocation();
    const [server, operator] = [await open({ maxBytesPerTenant: 1 }, location), await open({}, location)];
    const old = now - 30 * DAY_MS;
    server.record(call({ version: 1, time: old, durationMs: 5, coldStart: true }));
    server.record(call({ version: 1, durationMs: 5.5, status: 499, error: "It left." }));
    server.record(call({ version: 1, durationMs: 1e6, status: 101, memoryMb: 1024 }));
    server.record(call({ namespace: "bob" }));
    await server.flush();
    operator.record(call({ version: 1, trigger: "timer", time: old + 1, durationMs: 400_000 }));
    operator.record(call({ version: 1, trigger: "timer", time: old + 2, durationMs: 10, status: 500 }));
    operator.record(call({ trigger: "timer", status: 503, error: "It is switched off.", skipped: true }));
    await operator.flush();
    await server.prune();
    await server.forgetVersion({ namespace: "ann", name: "hello" }, 1);

    const counters = await server.counters("ann");
    expect(counters).toMatchObject([
      { version: 0, calls: 0, errors: 0, skipped: 1, lastScheduledAt: now, lastScheduledSuccessAt: 0 },
      {
        function: "hello",
        version: 1,
        calls: 5,
        errors: 1,
        abandoned: 1,
        coldStarts: 1,
        skipped: 0,
        gbSeconds: expect.closeTo(1200, 1),
        totalMs: 400_020.5,
        buckets: [1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1],
        lastCallAt: now,
        lastErrorAt: old + 12,
        lastScheduledAt: old + 2,
        lastScheduledSuccessAt: old + 1,
      },
    ]);
    expect(await operator.counters("ann")).toEqual(counters);
    await server.forget("ann", "hello");
    expect([await server.counters("ann"), await server.counters("bob")]).toMatchObject([[], [{ calls: 1 }]]);
  });
}
