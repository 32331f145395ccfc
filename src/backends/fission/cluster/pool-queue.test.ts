import { expect, test } from "bun:test";
import { PoolQueue } from "./pool-queue.ts";

const node = { namespace: "n", name: "node" };
const never = new AbortController().signal;

async function admittedAmong(turns: Promise<Disposable>[]) {
  await Bun.sleep(0);
  return turns.map((turn) => Bun.peek.status(turn) === "fulfilled");
}

test("two deploys at a time ask a pool, in order of arrival, and other pools are not held up", async () => {
  const queue = new PoolQueue();
  const pools = [node, node, node, node, { ...node, namespace: "other" }];
  const turns = pools.map((pool) => queue.awaitTurn(pool, never));
  expect(await admittedAmong(turns)).toEqual([true, true, false, false, true]);
  (await turns[1])[Symbol.dispose]();
  expect(await admittedAmong(turns)).toEqual([true, true, true, false, true]);
});

test("a deploy that is cancelled while it waits gives up its place", async () => {
  const queue = new PoolQueue();
  const cancel = new AbortController();
  const turns = [never, never, cancel.signal, never].map((signal) => queue.awaitTurn(node, signal));
  cancel.abort(new Error("cancelled"));
  await expect(turns[2]).rejects.toThrow("cancelled");
  expect(await admittedAmong(turns)).toEqual([true, true, false, false]);
  (await turns[0])[Symbol.dispose]();
  expect(await admittedAmong(turns)).toEqual([true, true, false, true]);
});
