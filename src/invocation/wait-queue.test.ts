import { expect, test } from "bun:test";
import { PROBE_HEADER } from "#languages/adapter.ts";
import { MOST_WAITING, WaitQueue } from "./wait-queue.ts";

const LONG_MS = 600_000;
const headers = new Map();

function fullQueue(options = {}) {
  return Object.assign(new WaitQueue<number>(options), { reason: "full" as const });
}

test("calls are served in order, after probes and own calls, and those that left are skipped", async () => {
  const [queue, caller] = [fullQueue(), new AbortController()];
  const probe = { headers: new Map([[PROBE_HEADER, "key"]]) };
  const calls = [
    { headers },
    { headers, signal: caller.signal },
    { headers },
    probe,
    { headers, isOwn: true },
  ];
  const slots = calls.map((call) => queue.wait(call, LONG_MS).catch(() => "left"));
  caller.abort();
  let next = 0;
  queue.serve(() => next++);
  expect(await Promise.all(slots)).toEqual([2, "left", 3, 0, 1]);
  expect([queue.size, queue.reason]).toEqual([0, undefined]);
});

test("a call is refused when the queue is full, or when its time has run out", async () => {
  const [queue, waits] = [fullQueue(), []];
  const late = queue.wait({ headers, onWait: (_, reason) => waits.push(reason) }, 1).catch((error) => error);
  const others = Array.from({ length: MOST_WAITING - 1 }, () => queue.wait({ headers }, LONG_MS));
  const refused = queue.wait({ headers }, LONG_MS).catch((error) => error);
  expect(await refused).toMatchObject({
    status: 429,
    message: expect.stringMatching(/^1000 calls are waiting.*max_scale/),
  });
  expect(await late).toMatchObject({
    status: 429,
    message: expect.stringMatching(/^No instance came free.*max_scale/),
  });
  expect(waits).toEqual(["full"]);
  queue.serve(() => 0);
  expect(await Promise.all(others)).toHaveLength(MOST_WAITING - 1);
});

test("a function's own call is refused as a deadlock only if every slot is taken", async () => {
  const own = { headers, isOwn: true };
  await expect(fullQueue().wait(own, 200)).rejects.toThrow("called itself");
  const blocked = Object.assign(new WaitQueue(), { reason: "blocked" });
  await expect(blocked.wait(own, 20)).rejects.toThrow("No instance came free");
});
