import { expect, test } from "bun:test";
import fc from "fast-check";
import { Throttle } from "./throttle.ts";

function admits(throttle: Throttle, namespace = "a") {
  try {
    throttle.enter(namespace)();
    return true;
  } catch (error) {
    expect(error).toMatchObject({ code: "rate_limited" });
    return false;
  }
}

test("however calls are spaced, a tenant gets its burst and its rate and no more, and others are unaffected", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 20 }), fc.array(fc.nat(200), { size: "large" }), (rate, gaps) => {
      let now = 0;
      const throttle = new Throttle({ rate, concurrency: 0 }, () => now);
      const admitted = gaps.filter((gap) => {
        now += gap;
        return admits(throttle);
      });
      expect(admitted.length).toBeWithin(Math.min(rate, gaps.length), rate + (now * rate) / 1000 + 1);
      expect(admits(throttle, "b")).toBe(true);
      now += 1001;
      expect(admits(throttle)).toBe(true);
    }),
  );
});

test("0 is no limit", () => {
  const throttle = new Throttle({ rate: 0, concurrency: 0 });
  expect(Array.from({ length: 5000 }, () => throttle.enter("a"))).toHaveLength(5000);
});
