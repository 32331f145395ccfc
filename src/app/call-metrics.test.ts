import { expect, test } from "bun:test";
import fc from "fast-check";
import { Counter, Histogram, Registry } from "prom-client";
import { CallMetrics } from "./call-metrics.ts";

const anyCall = fc.record({
  trigger: fc.constantFrom("http", "timer"),
  status: fc.integer({ min: 200, max: 599 }),
  durationMs: fc.oneof(fc.nat(30), fc.nat(100_000)),
});

const seriesIn = async (registry: Registry) =>
  (await registry.metrics())
    .split("\n")
    .filter((line) => /^(# TYPE )?sless_call/.test(line))
    .sort();

test("every scrape shows what the library would have counted", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(anyCall), { maxLength: 3 }), async (intervals) => {
      const [ours, theirs] = [new Registry(), new Registry()];
      const metrics = new CallMetrics(ours);
      const common = { help: "-", registers: [theirs] };
      const counter = new Counter({
        ...common,
        name: "sless_calls_total",
        labelNames: ["trigger", "status"],
      });
      const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60];
      const histogram = new Histogram({ ...common, name: "sless_call_duration_seconds", buckets });
      for (const calls of intervals) {
        for (const call of calls) {
          metrics.count(call);
          counter.inc({ trigger: call.trigger, status: `${String(call.status)[0]}xx` });
          histogram.observe(call.durationMs / 1000);
        }
        expect(await seriesIn(ours)).toEqual(await seriesIn(theirs));
      }
    }),
  );
});
