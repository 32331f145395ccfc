import { splitZone } from "#fission/cron.ts";
import { parseDuration } from "#support/duration.ts";

/** A schedule in a CronJob's terms, or nothing if it is finer than the minutes that those count. */
export function cronJobSchedule(expression: string): { schedule: string; timeZone: string } | undefined {
  const { timeZone, rest } = splitZone(expression);
  const fields = rest.trim().split(/\s+/);
  if (fields[0] === "@every") {
    const milliseconds = parseDuration(fields[1] ?? "") ?? 0;
    return milliseconds >= 60_000
      ? { schedule: `@every ${Math.floor(milliseconds / 1000)}s`, timeZone }
      : undefined;
  }
  if (fields.length < 6) return { schedule: fields.join(" "), timeZone };
  return /^0+$/.test(fields[0] ?? "") ? { schedule: fields.slice(1).join(" "), timeZone } : undefined;
}
