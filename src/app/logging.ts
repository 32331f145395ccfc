import { fstatSync, writeSync } from "node:fs";
import pino from "pino";
import type { Log } from "#support/log.ts";
import type { Settings } from "./settings.ts";

const STANDARD_ERROR = 2;

/** JSON lines on standard error, which leaves standard output to what a command has to say. */
export function createLog(level: Settings["SLESS_LOG_LEVEL"]): Log {
  const options = {
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, fstatSync(STANDARD_ERROR).isFile() ? new LogFile() : process.stderr);
}

/** On a full disk a line is lost or cut short, where `process.stderr` would end the process. */
class LogFile {
  #isMidLine = false;

  write(line: string): void {
    const text = this.#isMidLine ? `\n${line}` : line;
    try {
      this.#isMidLine = writeSync(STANDARD_ERROR, text) < Buffer.byteLength(text);
    } catch {
      // There is nowhere left to say so.
    }
  }
}
