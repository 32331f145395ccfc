import { type Level, levels } from "#history/records.ts";
import { isRecord, parseJson, valueAt } from "#support/json.ts";
import { withoutTerminalCodes } from "./text.ts";

/** Monolog's `level` is a number on a scale of its own, so its `level_name` comes first. */
const FIELDS = ["level_name", "level", "severity", "levelname", "log.level", "lvl", "record.level.name"];

const NAMES: Record<Level, string[]> = {
  trace: ["trace", "silly"],
  debug: ["debug", "dbug", "verbose", "http"],
  info: ["info", "information", "notice", "success"],
  warn: ["warn", "warning"],
  error: ["error", "err", "eror", "exception", "dpanic"],
  fatal: ["fatal", "critical", "crit", "panic", "alert", "emerg", "emergency"],
};
const BY_NAME = new Map(levels.flatMap((level) => NAMES[level].map((name) => [name, level])));

/** The fields at the start of an object, up to the first that is nested or cut off. */
const LEADING_FIELDS = /^\s*\{(?:\s*"[^"]*"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)\s*,)+/;

/** The level of a line that is a JSON object, as the common loggers write it. */
export function levelOf(line: string): Level | undefined {
  if (!/^\s*\{\s*"/.test(line)) return undefined;
  const record = line.trimEnd().endsWith("}") ? parseJson(line) : leadingFieldsOf(line);
  if (!isRecord(record)) return undefined;
  for (const field of FIELDS) {
    const level = levelMeantBy(record[field] ?? valueAt(record, field));
    if (level) return level;
  }
  return undefined;
}

/** For a line that was cut for its length. */
function leadingFieldsOf(line: string): unknown {
  const fields = LEADING_FIELDS.exec(line)?.[0];
  return fields && parseJson(`${fields.slice(0, -1)}}`);
}

function levelMeantBy(value: unknown): Level | undefined {
  // pino and bunyan count from 10 for trace to 60 for fatal.
  if (typeof value === "number") return levels[Math.floor(value / 10) - 1];
  if (typeof value !== "string") return undefined;
  // winston may colour the name, and slog writes a level between two others as `WARN+2`.
  return BY_NAME.get(
    withoutTerminalCodes(value)
      .toLowerCase()
      .replace(/[+-]\d+$/, ""),
  );
}
