type Fields = Record<string, unknown>;

/** The part of pino that the product uses, so that only entry points depend on it. */
export interface Log {
  debug(fields: Fields, message: string): void;
  info(fields: Fields, message: string): void;
  warn(fields: Fields, message: string): void;
  error(fields: Fields, message: string): void;
}

export const silentLog: Log = { debug() {}, info() {}, warn() {}, error() {} };

/** What every part that works in the background is given. */
export interface Background {
  /** Aborts when the part is to stop. */
  signal: AbortSignal;
  log: Log;
}
