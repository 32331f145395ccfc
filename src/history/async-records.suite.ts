import { expect, setSystemTime, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { History, HistoryOptions } from "./history.ts";
import { DAY_MS } from "./records.ts";

const callOf = (id: string, receipt = "r") => ({
  namespace: "ann",
  function: "hello",
  id,
  receipt,
  fingerprint: "",
  acceptedAt: 1,
});
const succeeded = (text: string) =>
  ({ state: "succeeded", attempts: 1, status: 200, result: { text, isTruncated: false } }) as const;

export function asyncRecordsSuite(open: (changes?: Partial<HistoryOptions>) => Promise<History>) {
  test("only the request that holds an async call's id is run, and never after it has succeeded", async () => {
    const { asyncCalls } = await open();
    // A delivery may come before the record that its acceptance writes.
    expect(await asyncCalls.start(callOf("a"), 1)).toBe(true);
    await asyncCalls.add(callOf("a", "another"));
    expect(await asyncCalls.start(callOf("a", "another"), 1)).toBe(false);
    await asyncCalls.postpone(callOf("a"));
    expect(await asyncCalls.get("ann", "a")).toMatchObject({ state: "waiting", attempts: 0, receipt: "r" });

    await asyncCalls.finishAttempt(callOf("a"), succeeded("\0 \ud800 ok"));
    await asyncCalls.finishAttempt(callOf("a"), { state: "failed", attempts: 2, error: "a repeat failed" });
    expect(await asyncCalls.start(callOf("a"), 2)).toBe(false);
    expect(await asyncCalls.get("ann", "a")).toMatchObject({
      ...succeeded("\0 \ud800 ok"),
      error: undefined,
    });
    expect(await asyncCalls.get("bob", "a")).toBeUndefined();
  });

  test("async calls are listed newest first, in pages that lose none of one moment", async () => {
    const { asyncCalls } = await open();
    const later = { acceptedAt: Date.now() };
    const calls = [
      callOf("a"),
      { ...callOf("b"), ...later },
      { ...callOf("c"), ...later, function: "other" },
    ];
    for (const call of [...calls, { ...callOf("d"), namespace: "bob" }]) await asyncCalls.add(call);
    await asyncCalls.finishAttempt(callOf("b"), succeeded("ok"));
    const first = await asyncCalls.list("ann", { limit: 1 });
    expect(first.items).toMatchObject([{ id: "c" }]);
    expect(await asyncCalls.list("ann", { limit: 2, cursor: first.next })).toMatchObject({
      items: [{ id: "b", ...succeeded("ok") }, { id: "a" }],
      next: undefined,
    });
    const waiting = await asyncCalls.list("ann", {
      limit: 9,
      state: "waiting",
      functions: ["hello", "absent"],
    });
    expect(waiting.items).toMatchObject([{ id: "a" }]);
  });

  test("a dead async call that is sent back waits again, unless it has failed since", async () => {
    const { asyncCalls } = await open();
    await asyncCalls.add(callOf("a"));
    await asyncCalls.finishAttempt(callOf("a"), { state: "failed", attempts: 1, error: "\0" });
    await asyncCalls.reopen("ann", ["a"], Date.now() - 60_000);
    expect(await asyncCalls.get("ann", "a")).toMatchObject({ state: "failed", error: "\0" });
    await asyncCalls.reopen("ann", ["b", "a"], Date.now() + 1);
    expect(await asyncCalls.get("ann", "a")).toMatchObject({ state: "waiting", endedAt: undefined });
  });

  test("a flood of results is pruned unasked", async () => {
    const { asyncCalls } = await open({ maxBytesPerTenant: 1000 });
    await asyncCalls.add(callOf("a"));
    await asyncCalls.finishAttempt(callOf("a"), succeeded("\0".repeat(800_000)));
    await eventually(async () => expect((await asyncCalls.get("ann", "a")).result).toBeUndefined());
  });

  test("pruning removes old async calls and the oldest results, and never a call that waits", async () => {
    const history = await open({ maxBytesPerTenant: 1500 });
    const { asyncCalls } = history;
    const now = Date.now();
    await asyncCalls.add(callOf("waits"));
    for (const [id, days] of [
      ["old", 8],
      ["older result", 2],
      ["newer result", 1],
    ] as const) {
      await asyncCalls.add(callOf(id));
      setSystemTime(now - days * DAY_MS);
      await asyncCalls.finishAttempt(callOf(id), succeeded("x".repeat(1000))).finally(() => setSystemTime());
    }
    await history.prune();
    const ids = ["waits", "old", "older result", "newer result"];
    expect(await Promise.all(ids.map((id) => asyncCalls.get("ann", id)))).toMatchObject([
      { state: "waiting" },
      undefined,
      { state: "succeeded", result: undefined },
      succeeded("x".repeat(1000)),
    ]);
  });
}
