import { expect, test } from "bun:test";
import { nextStep, pickByWeight } from "./weights.ts";

test("each function gets exactly its share of the draws", () => {
  const draws = Array.from({ length: 100 }, (_, index) => (index + 0.5) / 100);
  const picks = draws.map((draw) => pickByWeight({ first: 0, a: 70, middle: 0, b: 30, last: 0 }, draw));
  expect(picks).toEqual([...Array(70).fill("a"), ...Array(30).fill("b")]);
  expect([0, 1 - Number.EPSILON].map((draw) => pickByWeight({ a: 0, b: 3, c: 0 }, draw))).toEqual(["b", "b"]);
  expect(pickByWeight({ a: 0 }, 0.5)).toBeUndefined();
});

test.each([
  ["starts from nothing without calls", { from: 0, calls: 0, errors: 0 }, 30, "pending"],
  ["waits without calls", { from: 30, calls: 0, errors: 0 }, 30, "pending"],
  ["moves on at the threshold", { from: 30, calls: 10, errors: 1 }, 60, "pending"],
  ["ignores a fraction above it", { from: 30, calls: 1000, errors: 109 }, 60, "pending"],
  ["rolls back past it", { from: 60, calls: 100, errors: 11 }, 0, "failed"],
  ["ends at 100", { from: 90, calls: 1, errors: 0 }, 100, "succeeded"],
])("a canary %s", (_, { from, calls, errors }, to, status) => {
  const spec = {
    trigger: "t",
    newfunction: "b",
    oldfunction: "a",
    weightincrement: 30,
    failurethreshold: 10,
  };
  expect(nextStep(spec, { a: 100 - from, b: from }, { calls, errors })).toEqual({
    weights: { a: 100 - to, b: to },
    status,
  });
});
