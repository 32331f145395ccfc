import { splitZone } from "#triggers/cron.ts";

/** A schedule in a CronJob's terms, or nothing if it is an interval, or finer than the minutes that those count. */
export function cronJobSchedule(expression: string): { schedule: string; timeZone: string } | undefined {
  const { timeZone, rest } = splitZone(expression);
  const fields = rest.trim().split(/\s+/);
  // Kubernetes counts an interval from the starting deadline, which moves with the clock, so it would never end.
  if (fields[0] === "@every") return undefined;
  // JavaScript takes offsets and any case, and Kubernetes only a zone's exact name.
  if (
    !/^[A-Z]/.test(timeZone) ||
    new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone !== timeZone
  )
    return undefined;
  if (fields.length < 6) return { schedule: fields.join(" "), timeZone };
  return /^0+$/.test(fields[0] ?? "") ? { schedule: fields.slice(1).join(" "), timeZone } : undefined;
}
