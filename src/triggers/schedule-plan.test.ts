import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseSchedule } from "./cron.ts";
import { advance, causes, describeSkip, endSkipping, type Progress } from "./schedule-plan.ts";

const START = Date.parse("2030-01-01T00:00:00Z");
const every = (seconds: number) => parseSchedule(`@every ${seconds}s`, new Date(START).toISOString());

test("whenever it is asked and whatever is in the way, each time is in exactly one note", () => {
  const step = fc.record({
    gapMs: fc.oneof(fc.nat(3000), fc.nat(400_000)),
    obstacle: fc.constantFrom(undefined, causes.running, causes.suspended),
  });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 150 }), fc.array(step, { size: "medium" }), (seconds, steps) => {
      let [progress, now]: [Progress, number] = [{ through: START, notes: [] }, START];
      for (const { gapMs, obstacle } of steps) {
        now += gapMs;
        const known = progress.notes.length;
        progress = advance(progress, { schedule: every(seconds), now, obstacle });
        const calls = progress.notes.slice(known).filter(({ cause }) => !cause);
        expect(calls.length).toBeLessThanOrEqual(obstacle ? 0 : 1);
        for (const { due } of calls) expect(now - due).toBeWithin(0, 60_000);
      }
      endSkipping(progress);
      const stepMs = seconds * 1000;
      const covered = progress.notes.flatMap(({ due, count = 1, last = due }) => {
        expect(last).toBe(due + (count - 1) * stepMs);
        return Array.from({ length: count }, (_, index) => due + index * stepMs);
      });
      const length = Math.floor((now - START) / stepMs);
      expect(covered).toEqual(Array.from({ length }, (_, index) => START + (index + 1) * stepMs));
    }),
    { seed: 18 },
  );
});

test.each([
  [600, "599 times were skipped, from 2030-01-01T00:00:01.000Z to 2030-01-01T00:09:59.000Z."],
  [30 * 86_400, "More than 1000 times were skipped, from 2030-01-01T00:00:01.000Z on."],
])("an outage of %d s is one record, and one call", (seconds, words) => {
  const now = START + seconds * 1000;
  const { notes } = advance({ through: START, notes: [] }, { schedule: parseSchedule("* * * * * *"), now });
  expect(notes).toEqual([expect.anything(), { id: expect.any(String), due: now }]);
  expect(describeSkip(notes[0])).toBe(`${causes.down} ${words}`);
});

test.each([
  [1, 20],
  [40, 15],
  [60, 10],
])(
  "ten minutes of skips, one every %d s, are %d records, and none is late by a minute",
  (seconds, records) => {
    let progress: Progress = { through: START, notes: [] };
    for (let now = START + seconds * 1000; now <= START + 600_000; now += seconds * 1000) {
      progress = advance(progress, { schedule: every(seconds), now, obstacle: causes.suspended });
      expect(now - (progress.skipping?.held?.due ?? now)).toBeLessThan(60_000);
    }
    expect(progress.notes).toHaveLength(records);
  },
);
