// What the history's suites share.
import type { Database } from "#history/database.ts";
import type { History, HistoryOptions, Invocation, LogLine } from "#history/history.ts";
import { silentLog } from "#support/log.ts";

export interface Engine {
  newLocation(): Promise<string>;
  connect(location: string): Promise<Database>;
  /** A statement that gives the database format 99. */
  fromTheFuture: string;
}

export const options: HistoryOptions = {
  retentionDays: 7,
  maxBytesPerTenant: 1e9,
  auditDays: 30,
  log: silentLog,
};
export const hello = { namespace: "ann", name: "hello" };
export const now = Date.now();
export const month = new Date(now).toISOString().slice(0, 7);

export function call(fields: Partial<Invocation> = {}): Invocation {
  const request = { trigger: "http", method: "GET", path: "/", requestId: "r" };
  return {
    namespace: "ann",
    function: "hello",
    time: now,
    ...request,
    status: 200,
    durationMs: 500,
    memoryMb: 512,
    ...fields,
  };
}

export function line(text: string, fields: Partial<LogLine> = {}): LogLine {
  return { namespace: "ann", function: "hello", time: now, stream: "stdout", line: text, ...fields };
}

export const texts = ({ items }: { items: LogLine[] }) => items.map((item) => item.line);
export const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));

/** What these open is closed after each test. */
export interface Fixture {
  engine: Engine;
  open(changes?: Partial<HistoryOptions>, location?: string): Promise<History>;
  connect(location: string): Promise<Database>;
}
