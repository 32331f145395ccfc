import { expect, test } from "bun:test";
import fc from "fast-check";
import { weightsWithout } from "./weighted-routes.ts";

const route = (functionweights: object) => ({
  spec: { functionref: { type: "function-weights", functionweights } },
});

test("the other functions keep their proportions, and share all the calls", () => {
  const others = fc.dictionary(fc.stringMatching(/^[a-f]$/), fc.nat(100), { minKeys: 1 });
  fc.assert(
    fc.property(others, fc.nat(100), (weights, gone) => {
      const after = weightsWithout(route({ ...weights, gone }), "gone");
      const sum = (of: object) => Object.values(of).reduce((a, b) => a + b);
      expect([Object.keys(after), sum(after)]).toEqual([Object.keys(weights), 100]);
      for (const [name, weight] of Object.entries(weights)) {
        const exact = sum(weights) ? (100 * weight) / sum(weights) : 100 / Object.keys(weights).length;
        expect(Math.abs(after[name] - exact)).toBeLessThanOrEqual(exact && 2);
      }
    }),
    { seed: 20 },
  );
});

test("a route that does not have the function is left alone", () => {
  expect(weightsWithout(route({ a: 100 }), "constructor")).toBeUndefined();
});
