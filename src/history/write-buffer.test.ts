import { expect, test } from "bun:test";
import fc from "fast-check";
import { call, line } from "#test/history.ts";
import { callEntry, logEntry } from "./entry.ts";
import { WriteBuffer } from "./write-buffer.ts";

test("many floods stay bounded, and a quiet tenant is kept and written within one round", () => {
  const buffer = new WriteBuffer();
  const long = "x".repeat(16_000);
  for (let index = 0; index < 20_000; index++)
    buffer.add(logEntry(line(long, { namespace: `loud${index % 40}` })));
  const quiet = logEntry(line("hello"));
  buffer.add(quiet);

  const all = [];
  while (buffer.oldestSequence() < Infinity) all.push(...buffer.take(64_000).entries);
  expect(all.indexOf(quiet)).toBeWithin(0, 40 * 4 + 1);
  expect(all.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(50 << 20);
});

test("each call is counted in exactly one batch, under its own tenant, function and minute", () => {
  const step = fc.record({
    namespace: fc.constantFrom("ann", "bob"),
    function: fc.constantFrom("f", "g"),
    minute: fc.integer({ min: 1, max: 2 }),
    endsBatch: fc.boolean(),
  });
  const keyOf = (it) => `${it.namespace}/${it.function}/${it.minute}`;
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
      const buffer = new WriteBuffer();
      const counted = [];
      const take = () => {
        for (const rollup of buffer.take(Infinity).rollups)
          counted.push(...Array(rollup.calls).fill(keyOf(rollup)));
      };
      for (const { minute, endsBatch, ...of } of steps) {
        buffer.addCall(callEntry(call({ ...of, time: minute * 60_000 })));
        if (endsBatch) take();
      }
      take();
      expect(counted.sort()).toEqual(steps.map(keyOf).sort());
    }),
    { seed: 1 },
  );
});
