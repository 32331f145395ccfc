import { Cron } from "croner";
import { parseDuration } from "#support/duration.ts";
import { coded, say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { nextInZone } from "./time-zone.ts";

export interface Schedule {
  timeZone: string;
  nextAfter(time: Date): Date | undefined;
}

const descriptors: Record<string, string> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};

const fields = [
  { name: say("cron_second"), least: 0, most: 59, words: "" },
  { name: say("cron_minute"), least: 0, most: 59, words: "" },
  { name: say("cron_hour"), least: 0, most: 23, words: "" },
  { name: say("cron_day"), least: 1, most: 31, words: "" },
  { name: say("cron_month"), least: 1, most: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { name: say("cron_weekday"), least: 0, most: 7, words: "sun mon tue wed thu fri sat" },
] as const;
type Field = (typeof fields)[number];

const WEEKDAY = fields[5];

/** Go counts a duration's nanoseconds in 64 bits. */
const LONGEST_INTERVAL_MS = 2 ** 63 / 1e6;

/**
 * Reads the dialect of Fission's timer, which is narrower than croner's, and 7 for Sunday. Without a zone it is UTC.
 * An interval's times are counted from `since`, so every process finds the same ones.
 */
export function parseSchedule(expression: string, since?: string): Schedule {
  try {
    const { timeZone, rest } = splitZone(expression);
    checkTimeZone(timeZone);
    return {
      timeZone,
      nextAfter: rest.startsWith("@every ")
        ? every(rest.slice(7), Date.parse(since ?? "") || Date.now())
        : calendar(rest, timeZone),
    };
  } catch (error) {
    throw new Problem("invalid", coded("schedule_invalid", { expression, cause: messageOf(error) }));
  }
}

function splitZone(expression: string): { timeZone: string; rest: string } {
  const [, timeZone = "UTC", rest = ""] = /^(?:(?:CRON_)?TZ=(\S+) )?\s*(.*)$/s.exec(expression) ?? [];
  return { timeZone, rest };
}

/** The next three runs, in ISO 8601. */
export function nextRuns(schedule: Schedule, now = new Date()): string[] {
  const runs: string[] = [];
  for (let time = schedule.nextAfter(now); time && runs.length < 3; time = schedule.nextAfter(time)) {
    runs.push(time.toISOString().replace(".000", ""));
  }
  return runs;
}

export function validateSchedule(expression: string): string | undefined {
  try {
    parseSchedule(expression);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** What the owner of a valid schedule should know. */
export function scheduleWarnings(expression: string | null | undefined): string[] {
  if (!expression || validateSchedule(expression) || parseSchedule(expression).nextAfter(new Date()))
    return [];
  return [say("schedule_never_runs", { expression })];
}

/** The same schedule as Fission's timer reads it, which knows Sunday only as 0. */
export function withSundayAsZero(expression: string): string {
  const [, before = "", weekday = ""] = /^(.*\s)(\S+)\s*$/s.exec(expression) ?? [];
  const hasSeven = /(^|[,-])0*7($|[,/-])/.test(weekday);
  return hasSeven && !validateSchedule(expression) ? before + spellOut(weekday, WEEKDAY) : expression;
}

function checkTimeZone(timeZone: string): void {
  try {
    if (timeZone !== "UTC") Temporal.Now.zonedDateTimeISO(timeZone);
  } catch {
    throw new Error(say("no_such_time_zone", { zone: timeZone }));
  }
}

function every(duration: string, since: number): Schedule["nextAfter"] {
  const milliseconds = duration.includes("d") ? undefined : parseDuration(duration);
  if (milliseconds === undefined) throw new Error(say("every_needs_duration"));
  if (milliseconds > LONGEST_INTERVAL_MS) throw new Error(say("every_too_long"));
  const step = Math.max(1, Math.floor(milliseconds / 1000)) * 1000;
  const start = since - (since % 1000);
  return (time) => new Date(start + (Math.max(0, Math.floor((time.getTime() - start) / step)) + 1) * step);
}

function calendar(text: string, timeZone: string): Schedule["nextAfter"] {
  const given = (descriptors[text] ?? text).trim().split(/\s+/);
  if (given.length === 5) given.unshift("0");
  if (given.length !== 6) {
    throw new Error(say("cron_field_count"));
  }
  const pattern = fields.map((field, index) => spellOut(given[index] ?? "", field));
  // Croner is given no zone, because it would lose the 2 of `0 2,14 * * *` in spring, and repeat it in autumn.
  const cron = new Cron(pattern.join(" "), { utcOffset: 0 });
  const next = (after: number): number => cron.nextRun(new Date(after))?.getTime() ?? Infinity;
  const isOncePerDay = pattern[2] !== "*" && pattern[2]?.split(",").length !== 24;
  return (after) => {
    const time =
      timeZone === "UTC"
        ? next(after.getTime())
        : nextInZone(after.getTime(), timeZone, { next, isOncePerDay });
    return Number.isFinite(time) ? new Date(time) : undefined;
  };
}

/** Lists a field's values one by one, which every dialect reads alike. */
function spellOut(text: string, field: Field): string {
  const items = text.split(",");
  const values = new Set(
    items.flatMap((item) => valuesOf(item, field)).map((value) => (field === WEEKDAY ? value % 7 : value)),
  );
  return items.some((item) => /^[*?](\/1)?$/.test(item)) ? "*" : [...values].join(",");
}

function valuesOf(item: string, field: Field): number[] {
  const [matched, from, to, step] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item) ?? [];
  if (!matched || Number(step) === 0)
    throw new Error(say("cron_item_unreadable", { unit: field.name, item }));
  const first = from ? numberOf(from, field) : field.least;
  const openEnded = !from || step !== undefined;
  // An open range of weekdays ends on Saturday, so `1/2` has no Sunday.
  const end = field === WEEKDAY ? Math.max(first, 6) : field.most;
  const last = to ? numberOf(to, field) : openEnded ? end : first;
  if (first > last) throw new Error(say("cron_range_backwards", { unit: field.name, range: item }));
  const stride = Number(step ?? 1);
  return Array.from(
    { length: Math.floor((last - first) / stride) + 1 },
    (_, index) => first + index * stride,
  );
}

function numberOf(word: string, { name, least, most, words }: Field): number {
  const value = /^\d+$/.test(word) ? Number(word) : words.split(" ").indexOf(word.toLowerCase()) + least;
  if (value < least || value > most)
    throw new Error(say("cron_out_of_range", { unit: name, least, most, value: word }));
  return value;
}
