import { afterEach, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { call, type Engine, hello, line, month, now, numbers, options, texts } from "#test/history.ts";
import { asyncRecordsSuite } from "./async-records.suite.ts";
import { counterSuite } from "./counters.suite.ts";
import type { Database } from "./database.ts";
import { callEntry, logEntry } from "./entry.ts";
import { History, type HistoryOptions } from "./history.ts";
import { jobRunsSuite } from "./job-runs.suite.ts";
import { DAY_MS } from "./records.ts";
import { searchSuite } from "./search.suite.ts";
import { WriteBuffer } from "./write-buffer.ts";
import { Writer } from "./writer.ts";

async function requestIds(history: History, fn = hello, limit = 1000) {
  const ids: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await history.invocations(fn, { limit, cursor });
    ids.push(...page.items.map(({ requestId }) => requestId));
    cursor = page.next;
  } while (cursor);
  return ids;
}

export function historySuite(engine: Engine) {
  const opened: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((each) => each.close())));

  async function open(changes: Partial<HistoryOptions> = {}, location?: string) {
    const history = await History.open(location ?? (await engine.newLocation()), { ...options, ...changes });
    opened.push(history);
    return history;
  }

  asyncRecordsSuite(open);
  jobRunsSuite(open);

  async function connect(location: string) {
    const database = await engine.connect(location);
    opened.push(database);
    return database;
  }

  searchSuite({ engine, open, connect });
  counterSuite({ engine, open, connect });

  test("pages a function's own invocations, newest first, through equal times", async () => {
    const history = await open();
    const latest = call({
      time: now + 1,
      triggerName: "t",
      coldStart: true,
      error: "boom",
      durationMs: 1.25,
    });
    history.record(latest);
    for (const requestId of numbers(7)) history.record(call({ requestId }));
    history.record(call({ namespace: "bob" }));
    history.record(call({ function: "other" }));
    expect((await history.invocations(hello, { limit: 1 })).items).toEqual([latest]);
    expect(await requestIds(history, hello, 2)).toEqual(["r", ...numbers(7).reverse()]);
  });

  test("lists a skipped time, and counts it nowhere", async () => {
    const history = await open();
    const skip = call({ skipped: true, status: 503, error: "It is switched off.", version: 1 });
    history.record(skip);
    expect((await history.invocations(hello, { limit: 1 })).items).toEqual([skip]);
    expect(await history.usage({ month: new Date(now).toISOString().slice(0, 7) })).toEqual([]);
    expect(await history.activity(hello, { from: 0, stepMs: 60_000 * 2 ** 26, steps: 1 })).toEqual([]);
    expect(await history.versionCounts(hello)).toEqual(new Map());
    expect(await history.lastCallAt("ann")).toBeUndefined();
  });

  test("sums activity by step, past the size cap, until it is forgotten", async () => {
    const history = await open({ maxBytesPerTenant: 1 });
    const from = now - (now % 60_000) - 600_000;
    const span = { from, stepMs: 300_000, steps: 2 };
    history.record(call({ time: from - 1 }));
    history.record(call({ time: from, durationMs: 10 }));
    await history.flush();
    history.record(call({ time: from + 1, durationMs: 5, status: 502 }));
    history.record(call({ time: from + 299_999, durationMs: 1 }));
    history.record(call({ time: from + 300_000, function: "other" }));
    history.record(call({ time: from + 600_000 }));
    history.record(call({ time: from, namespace: "bob" }));
    await history.prune();

    const first = { function: "hello", index: 0, calls: 3, errors: 1, totalMs: 16, longestMs: 10 };
    expect(await history.activity(hello, span)).toEqual([first]);
    await history.forget("ann", "hello");
    expect(await history.activity({ namespace: "ann" }, span)).toMatchObject([
      { function: "other", index: 1 },
    ]);
  });

  test("gives the latest lines, pages back, and follows from an empty log", async () => {
    const history = await open();
    const empty = await history.logs(hello, { limit: 3 });
    for (const text of numbers(5)) history.append(line(text));
    history.append(line("foreign", { namespace: "bob" }));
    const latest = await history.logs(hello, { limit: 3 });
    expect(latest.items).toEqual([line("2"), line("3"), line("4")]);
    const older = await history.logs(hello, { limit: 3, before: latest.older });
    expect([texts(older), older.older]).toEqual([["0", "1"], undefined]);
    expect(texts(await history.logs(hello, { limit: 2, after: empty.newest }))).toEqual(["0", "1"]);

    const quiet = await history.logs(hello, { limit: 3, after: latest.newest });
    expect(quiet).toEqual({ items: [], newest: latest.newest });
    history.append(line("late", { time: now - 5000 }));
    expect(texts(await history.logs(hello, { limit: 3, after: quiet.newest }))).toEqual(["late"]);
  });

  test("names a bad cursor, limit or month", async () => {
    const history = await open();
    const { newest } = await history.logs(hello, { limit: 1 });
    for (const [field, read] of [
      ["cursor", () => history.invocations(hello, { limit: 1, cursor: "'; --" })],
      ["cursor", () => history.invocations(hello, { limit: 1, cursor: newest })],
      ["after", () => history.logs(hello, { limit: 1, after: "!" })],
      ["before and after", () => history.logs(hello, { limit: 1, before: newest, after: newest })],
      ["limit", () => history.logs(hello, { limit: 0 })],
      ["month", () => history.usage({ month: "2026-13" })],
    ] as const) {
      expect(await read().catch((error) => error)).toMatchObject({
        code: "bad_request",
        message: expect.stringContaining(field),
      });
    }
  });

  test("sums usage by UTC month, and keeps it through pruning and forgetting", async () => {
    const history = await open();
    const march = Date.UTC(2024, 2, 1);
    history.record(call({ time: march - 1, status: 502 }));
    await history.flush();
    history.record(call({ time: march - 2, status: 404 }));
    history.record(call({ time: Date.UTC(2024, 1, 1) }));
    history.record(call({ time: march, namespace: "bob" }));
    await history.prune();
    await history.forget("bob");
    expect(await requestIds(history)).toEqual([]);
    expect(await history.usage({ month: "2024-02" })).toEqual([
      { namespace: "ann", function: "hello", calls: 3, errors: 1, gbSeconds: 0.75 },
    ]);
    expect(await history.usage({ month: "2024-03" })).toMatchObject([{ namespace: "bob", calls: 1 }]);
    expect(await history.usage({ month: "2024-03", namespace: "ann" })).toEqual([]);
    expect([await history.lastCallAt("ann"), await history.lastCallAt("eve")]).toEqual([
      march - 1,
      undefined,
    ]);
  });

  test("stores any text and any number harmlessly", async () => {
    const history = await open();
    const odd = "a\0b\ud800'\"\\u0000$1😀";
    history.append(line(odd, { function: odd, dedupeKey: odd }));
    history.append(line("x".repeat(1e6), { function: odd }));
    history.record(call({ function: odd, path: odd, time: Number.NaN, durationMs: Infinity }));
    const fn = { namespace: "ann", name: odd };
    expect(texts(await history.logs(fn, { limit: 5 }))).toEqual([odd, `${"x".repeat(16_384)}…`]);
    expect((await history.invocations(fn, { limit: 5 })).items).toMatchObject([{ path: odd, durationMs: 0 }]);
  });

  test("replicas start together, add up their usage, and store a keyed line once", async () => {
    const location = await engine.newLocation();
    // The cap fits one copy of the lines, so duplicates that were counted would be noticed.
    const replicas = await Promise.all([1, 2, 3].map(() => open({ maxBytesPerTenant: 6000 }, location)));
    for (const replica of replicas) {
      replica.record(call());
      for (const text of numbers(20)) replica.append(line(text, { dedupeKey: text }));
      replica.append(line("his", { namespace: "bob", dedupeKey: "0" }));
    }
    for (const replica of replicas) await replica.prune();
    expect(texts(await replicas[0].logs(hello, { limit: 100 }))).toEqual(numbers(20));
    expect(texts(await replicas[0].logs({ ...hello, namespace: "bob" }, { limit: 9 }))).toEqual(["his"]);
    expect(await replicas[0].usage({ month })).toMatchObject([{ calls: 3 }]);
  });

  test("writes unasked, and on closing", async () => {
    const location = await engine.newLocation();
    const [writer, reader] = [await open({}, location), await open({}, location)];
    writer.record(call({ requestId: "a" }));
    await eventually(async () => expect(await requestIds(reader)).toEqual(["a"]));
    writer.record(call({ requestId: "b" }));
    await writer.close();
    expect(await requestIds(reader)).toEqual(["b", "a"]);
  });

  test.each(["before", "after"])("a batch that fails %s its commit is stored once", async (moment) => {
    const location = await engine.newLocation();
    const database = await connect(location);
    let faults = 1;
    const failAt = (at: string) => {
      if (at === moment && faults-- > 0) throw new Error("connection lost");
    };
    const transaction = (work) =>
      database.transaction((inner) => work(inner).then(() => failAt("before"))).then(() => failAt("after"));
    const buffer = new WriteBuffer();
    const writer = new Writer({ batchSize: 100, transaction } as Database, buffer);
    buffer.addCall(callEntry(call({ requestId: "a" })));
    buffer.add(logEntry(line("once")));
    expect(await writer.flush().catch(String)).toContain("connection lost");
    buffer.addCall(callEntry(call({ requestId: "b" })));
    await writer.flush();

    const history = await open({}, location);
    expect(await requestIds(history)).toEqual(["b", "a"]);
    expect(texts(await history.logs(hello, { limit: 9 }))).toEqual(["once"]);
    expect(await history.usage({ month })).toMatchObject([{ calls: 2 }]);
  });

  test("a flood loses only its own tenant's detail, says how much, and is billed in full", async () => {
    const history = await open();
    for (const _ of numbers(700)) history.append(line("x".repeat(16_000)));
    for (const _ of numbers(3000))
      history.record(call({ function: "busy", path: "x".repeat(1000), error: "x".repeat(2000) }));
    history.append(line("calm", { namespace: "bob" }));

    const kept = texts(await history.logs(hello, { limit: 1000 }));
    expect(kept.at(-1)).toStartWith(`[sless] Log lines dropped: ${700 - (kept.length - 1)}.`);
    const busy = { namespace: "ann", name: "busy" };
    const lost = 3000 - (await requestIds(history, busy)).length;
    expect(texts(await history.logs(busy, { limit: 9 }))).toEqual([
      expect.stringContaining(`history: ${lost}.`),
    ]);
    expect(await history.usage({ month })).toMatchObject([{ calls: 3000, errors: 3000, gbSeconds: 750 }]);
    expect(texts(await history.logs({ ...hello, namespace: "bob" }, { limit: 9 }))).toEqual(["calm"]);
  });

  test("prunes by age, and each tenant's oldest down to the cap", async () => {
    const history = await open({ maxBytesPerTenant: 30_000 });
    for (const requestId of numbers(2500))
      history.record(call({ requestId, time: now - 2500 + Number(requestId) }));
    history.append(line("stale", { namespace: "bob", time: now - 8 * DAY_MS }));
    history.append(line("fresh", { namespace: "bob", time: now - 6 * DAY_MS }));
    await Promise.all([history.prune(), history.prune()]);
    const kept = await requestIds(history);
    expect(kept.length).toBeWithin(100, 130);
    expect(kept).toEqual(numbers(2500).reverse().slice(0, kept.length));
    expect(texts(await history.logs({ ...hello, namespace: "bob" }, { limit: 9 }))).toEqual(["fresh"]);
  });

  test("forgets a function or a tenant, and gives the room back", async () => {
    const history = await open({ maxBytesPerTenant: 1000 });
    const other = { namespace: "ann", name: "other" };
    history.record(call({ function: "other", time: now - 1 }));
    history.record(call({ namespace: "bob" }));
    for (const text of numbers(1200)) history.append(line(text));
    history.record(call());
    await history.forget("ann", "hello");
    expect([await requestIds(history), texts(await history.logs(hello, { limit: 9 }))]).toEqual([[], []]);
    await history.prune();
    expect(await requestIds(history, other)).toEqual(["r"]);
    await history.forget("ann");
    expect(await requestIds(history, other)).toEqual([]);
    expect(await requestIds(history, { ...hello, namespace: "bob" })).toEqual(["r"]);
  });

  test("replicas add up the calls of each version, until the function is forgotten", async () => {
    const location = await engine.newLocation();
    const [first, second] = [await open({}, location), await open({}, location)];
    for (const history of [first, second, second]) history.recordStart(hello, 2);
    first.record(call({ version: 2, status: 500 }));
    second.record(call({ version: 2, time: now - 120_000 }));
    second.record(call({ version: 1, status: 499, error: "left" }));
    second.record(call({ version: 2, namespace: "bob" }));
    await second.flush();
    expect(Object.fromEntries(await first.versionCounts(hello))).toEqual({
      1: { started: 0, calls: 1, errors: 0, abandoned: 1 },
      2: { started: 3, calls: 2, errors: 1, abandoned: 0 },
    });
    await first.forgetVersion(hello, 2);
    expect([...(await second.versionCounts(hello)).keys()]).toEqual([1]);
    await first.forget("ann", "hello");
    expect((await second.versionCounts(hello)).size).toBe(0);
  });

  test("the audit trail outlasts the size cap and its function, and goes with its tenant or its age", async () => {
    const location = await engine.newLocation();
    const history = await open({ maxBytesPerTenant: 1 }, location);
    const event = {
      namespace: "ann",
      actor: "a\0",
      door: "cli",
      action: "function.update",
      changes: ["code"],
    };
    for (const target of ["old", "hello", "other", "hello"]) await history.audit({ ...event, target });
    await history.audit({ ...event, namespace: "bob", target: "his" });
    const age = "UPDATE history_audit SET time = $1 WHERE target = 'old'";
    await (await connect(location)).query(age, now - 31 * DAY_MS);
    await history.prune();
    await history.forget("ann", "hello");

    const page = await history.auditTrail("ann", { limit: 2 });
    expect(page.items).toMatchObject([{ ...event, target: "hello" }, { target: "other" }]);
    expect(await history.auditTrail("ann", { limit: 2, cursor: page.next })).toMatchObject({
      items: [{ target: "hello" }],
      next: undefined,
    });
    expect((await history.auditTrail("ann", { limit: 9, target: "other" })).items).toHaveLength(1);
    await history.forget("ann");
    expect((await history.auditTrail("ann", { limit: 9 })).items).toEqual([]);
    expect((await history.auditTrail("bob", { limit: 9 })).items).toHaveLength(1);
  });

  test("refuses a newer format", async () => {
    const location = await engine.newLocation();
    await (await connect(location)).query(engine.fromTheFuture);
    expect(await open({}, location).catch(String)).toMatch(/format 99.*Upgrade sless/);
  });
}
