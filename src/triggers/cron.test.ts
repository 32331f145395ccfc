import { expect, test } from "bun:test";
import { parseSchedule, validateSchedule } from "./cron.ts";

// A Wednesday.
const now = new Date("2025-01-01T10:20:30.400Z");

test.each([
  ["0 1 * * *", "2025-01-02T01:00:00"],
  ["45 * * * * *", "2025-01-01T10:20:45"],
  ["5/15 * * * ?", "2025-01-01T10:35:00"],
  ["0 0 * FEB mon-tue", "2025-02-03T00:00:00"],
  ["0 0 15 * fri", "2025-01-03T00:00:00"],
  ["@hourly", "2025-01-01T11:00:00"],
  ["@every 1m30s", "2025-01-01T10:22:00"],
  ["CRON_TZ=Asia/Tokyo 0 1 * * *", "2025-01-01T16:00:00"],
])("%s next runs at %s", (expression, next) => {
  expect(parseSchedule(expression).nextAfter(now)).toEqual(new Date(`${next}Z`));
});

test.each([
  ["61 * * * *", "the minute must be from 0 to 59, not 61"],
  ["0 0 * * 7", "the day of the week must be from 0 to 6"],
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
