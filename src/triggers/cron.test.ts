import { expect, test } from "bun:test";
import fc from "fast-check";
import { nextRuns, parseSchedule, scheduleWarnings, validateSchedule, withSundayAsZero } from "./cron.ts";

// A Wednesday.
const now = new Date("2025-01-01T10:20:30.400Z");

test.each([
  ["0 1 * * *", "2025-01-02T01:00:00"],
  ["45 * * * * *", "2025-01-01T10:20:45"],
  ["5/15 * * * ?", "2025-01-01T10:35:00"],
  ["0 0 * FEB mon-tue", "2025-02-03T00:00:00"],
  ["0 0 15 * fri", "2025-01-03T00:00:00"],
  ["@hourly", "2025-01-01T11:00:00"],
  ["@every 1m30s", "2025-01-01T10:21:45"],
  ["0 9 * * 7", "2025-01-05T09:00:00"],
  ["0 9 29 2 *", "2028-02-29T09:00:00"],
  ["CRON_TZ=Asia/Tokyo 0 1 * * *", "2025-01-01T16:00:00"],
])("%s next runs at %s", (expression, next) => {
  expect(parseSchedule(expression, "2025-01-01T10:00:45.900Z").nextAfter(now)).toEqual(new Date(`${next}Z`));
});

test.each([
  ["61 * * * *", "the minute must be from 0 to 59, not 61"],
  ["0 0 * * 8", "the day of the week must be from 0 to 7"],
  ["0 0 L * *", "not L"],
  ["5-1 * * * *", "runs backwards"],
  ["*/0 * * * *", "cannot be read"],
  ["* * *", "five fields"],
  ["@every 1d", "@every takes a duration"],
  ["@every 9999999999h", "at most 292 years"],
  ["TZ=Mars/Olympus * * * * *", "no time zone Mars/Olympus"],
])("%s is refused", (expression, cause) => {
  expect(validateSchedule(expression)).toContain(cause);
});

test.each([
  ["0 9 * * 7", "0 9 * * 0"],
  ["CRON_TZ=Asia/Tokyo 0 0 9 7 7 5-7", "CRON_TZ=Asia/Tokyo 0 0 9 7 7 5,6,0"],
  ["0 9 * * mon,7,0", "0 9 * * 1,0"],
  ["0 9 * * 1-7/2", "0 9 * * 1,3,5,0"],
  ["0 9 1 * 0-7", "0 9 1 * 0,1,2,3,4,5,6"],
  ["0 9 * * 1/2", "0 9 * * 1/2"],
  ["7 7 7 7 */7", "7 7 7 7 */7"],
  ["@every 7h", "@every 7h"],
])("%s is handed to Fission as %s, with the same times", (expression, handed) => {
  expect(withSundayAsZero(expression)).toBe(handed);
  const [ours, theirs] = [expression, handed].map((it) =>
    nextRuns(parseSchedule(it, now.toISOString()), now),
  );
  expect(theirs).toEqual(ours);
});

test("an open range of weekdays ends on Saturday", () => {
  const days = nextRuns(parseSchedule("0 9 * * 1/2"), now).map((time) => new Date(time).getUTCDay());
  expect(days).toEqual([5, 1, 3]);
});

test("only a date that no year has gets a warning", () => {
  const expressions = [
    "0 0 31 2 *",
    "TZ=Europe/Oslo 0 0 31 4,6 *",
    "0 0 29 2 *",
    "0 0 31 2 mon",
    "@every 1h",
  ];
  expect(expressions.map((it) => scheduleWarnings(it).length)).toEqual([1, 1, 0, 0, 0]);
});

test("through a change of the clocks, a time of day comes once, and an hourly one goes by the time that passes", () => {
  const HOUR = 3_600_000;
  // These change at midnight, by half an hour and by two hours too.
  const zones = [
    "Europe/Oslo",
    "America/New_York",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Antarctica/Troll",
  ];
  const everyHour = Array.from({ length: 24 }, (_, hour) => hour);
  const cases = fc.record({
    zone: fc.constantFrom(...zones),
    season: fc.constantFrom("2027-01-01T00:00Z", "2027-07-01T00:00Z"),
    minute: fc.constantFrom(0, 15, 30, 45),
    hours: fc.oneof(fc.subarray([0, 1, 2, 3, 14, 23], { minLength: 1 }), fc.constant(everyHour)),
    askedAt: fc.integer({ min: -4 * HOUR, max: 4 * HOUR }),
  });
  fc.assert(
    fc.property(cases, ({ zone, season, minute, hours, askedAt }) => {
      const change = Temporal.Instant.from(season).toZonedDateTimeISO(zone).getTimeZoneTransition("next");
      const onClock = [-2, -1, 0, 1, 2].flatMap((days) =>
        hours.map((hour) =>
          change.toPlainDate().add({ days }).toPlainDateTime({ hour, minute }).toZonedDateTime(zone),
        ),
      );
      const byTime = Array.from({ length: 400 }, (_, step) => change.add({ minutes: 15 * (step - 200) }));
      const times = hours.length < 24 ? onClock : byTime.filter((time) => time.minute === minute);
      const from = change.epochMilliseconds + askedAt;
      const until = change.epochMilliseconds + 30 * HOUR;
      const expected = [...new Set(times.map((time) => time.epochMilliseconds))].sort((a, b) => a - b);

      const schedule = parseSchedule(`CRON_TZ=${zone} ${minute} ${hours} * * *`);
      const found = [];
      for (let time = schedule.nextAfter(new Date(from)); +time < until; time = schedule.nextAfter(time))
        found.push(+time);
      expect(found).toEqual(expected.filter((time) => time > from && time < until));
    }),
    { seed: 18, numRuns: 500 },
  );
});
