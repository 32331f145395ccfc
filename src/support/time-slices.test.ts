import { expect, test } from "bun:test";
import { letCallsPass } from "./time-slices.ts";

test("the event loop runs between long steps, however many are ready, and all of them end", async () => {
  let [turn, isDone] = [0, false];
  const count = () => {
    turn++;
    if (!isDone) setImmediate(count);
  };
  count();
  const turns: number[] = [];
  await Promise.all(
    Array.from({ length: 5 }, async () => {
      for (let step = 0; step < 3; step++) {
        await letCallsPass();
        turns.push(turn);
        Bun.sleepSync(2);
      }
    }),
  );
  isDone = true;
  expect(turns).toHaveLength(15);
  // The first steps had all asked before any of them ran.
  expect(new Set(turns.slice(5)).size).toBe(10);
});
