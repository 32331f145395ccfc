import pino from "pino";
import type { Log } from "#support/log.ts";
import type { Settings } from "./settings.ts";

/** JSON lines on standard error, which leaves standard output to what a command has to say. */
export function createLog(level: Settings["SLESS_LOG_LEVEL"]): Log {
  const options = {
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, process.stderr);
}
