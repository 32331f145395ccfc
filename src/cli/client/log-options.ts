import { InvalidArgumentError, Option } from "commander";
import { levels } from "#history/records.ts";
import { parseDuration } from "#support/duration.ts";
import { wholeNumber } from "./setting-options.ts";

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export function logOptions(): Option[] {
  return [
    new Option("-f, --follow", "keep printing new lines, until Ctrl-C"),
    new Option(
      "-n, --lines <count>",
      "how many of the latest lines or failed calls to print, up to 1000 (default: 100 lines, or 10 calls)",
    ).argParser(wholeNumber),
    new Option("--failed", "print failed calls, each with its error and its lines"),
    new Option("--request <id>", "print every attempt of one request, with its lines").argParser(someText),
    new Option("--grep <text>", "only lines that contain this plain text, ignoring case").argParser(someText),
    new Option("--level <level>", "only JSON lines with this level or a higher one").choices(levels),
    new Option("--since <time>", "only from this time on, such as 15m, 2d or '2026-01-31 09:00'").argParser(
      moment,
    ),
    new Option("--until <time>", "only before this time").argParser(moment),
    new Option("--version <number>", "only from this version").argParser(wholeNumber),
  ];
}

/** An unset shell variable must not pass for no filter. */
function someText(text: string): string {
  if (text === "") throw new InvalidArgumentError("It must not be empty.");
  return text;
}

/** A time without a zone is this machine's. */
function moment(text: string): string {
  const ago = parseDuration(text);
  const time = ago === undefined ? parseTime(text) : Math.max(0, Date.now() - ago);
  if (Number.isNaN(time))
    throw new InvalidArgumentError(
      "It must be how long ago, such as 15m or 2d, or a time, such as '2026-01-31 09:00' or 2026-01-31T09:00:00Z.",
    );
  return new Date(time).toISOString();
}

function parseTime(text: string): number {
  const [, date, clock = "00:00", zone = ""] = TIME.exec(text) ?? [];
  // The parser would take 30 February for a day of March.
  const isDate = date !== undefined && new Date(date).toJSON()?.startsWith(date);
  return isDate ? Date.parse(`${date}T${clock}${zone}`) : Number.NaN;
}
