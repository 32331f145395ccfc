import { expect, test } from "bun:test";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { type Reconcile, ReconcileLoop } from "./reconcile-loop.ts";

const key = (name: string) => ({ namespace: "n", name });
const loopOf = (reconcile: Reconcile) =>
  new ReconcileLoop(reconcile, {
    name: "test",
    concurrency: 2,
    signal: new AbortController().signal,
    log: silentLog,
  });

test("requests made during a pass become one more pass, and never a parallel one", async () => {
  const events: string[] = [];
  const loop = loopOf(async ({ name }) => {
    events.push(`start ${name}`);
    await Bun.sleep(1);
    events.push(`end ${name}`);
  });
  for (let times = 0; times < 5; times++) loop.enqueue(key("a"));
  await loop.idle();
  expect(events).toEqual(["start a", "end a", "start a", "end a"]);
});

test("an error is retried, and so is a pass that asks to wait", async () => {
  let passes = 0;
  loopOf(async () => {
    if (++passes === 1) throw new Error("not yet");
    return passes === 2 ? { againInMs: 1 } : undefined;
  }).enqueue(key("a"));
  await eventually(() => expect(passes).toBe(3));
});

test("in a shared loop, one namespace's long passes leave room for another's", async () => {
  const started: string[] = [];
  const ending = Promise.withResolvers<undefined>();
  const loop = new ReconcileLoop(
    ({ name }) => {
      started.push(name);
      return ending.promise;
    },
    { name: "test", concurrency: 4, isShared: true, signal: new AbortController().signal, log: silentLog },
  );
  for (const name of ["a", "b", "c", "d", "e"]) loop.enqueue(key(name));
  loop.enqueue({ namespace: "other", name: "z" });
  await eventually(() => expect(started).toEqual(["a", "b", "z"]));
  ending.resolve(undefined);
  await loop.idle();
  expect(started).toHaveLength(6);
});
