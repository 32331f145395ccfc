import { withoutTerminalCodes } from "./logs/text.ts";
import type { AuditEvent, Invocation, LogLine } from "./records.ts";

type Detail<T> = Omit<T, "namespace" | "function" | "time" | "dedupeKey">;

/**
 * A call, a log line or an audit event, truncated and sanitised. If the database refused an entry, its batch would be retried
 * for ever. The detail is stored as JSON, which escapes NUL and lone surrogates.
 */
export interface Entry<T extends object | string = object | string> {
  kind: "call" | "log" | "audit";
  namespace: string;
  function: string;
  time: number;
  detail: T;
  dedupeKey?: string;
  /** Roughly its bytes in memory. */
  weight: number;
}

export type CallEntry = Entry<Detail<Invocation>>;
export type LogEntry = Entry<Detail<LogLine>>;

const LONGEST_NAME = 253;
const LONGEST_PATH = 1024;
const LONGEST_ERROR = 2048;
const LONGEST_LINE = 16_384;
const MOST_CHANGES = 200;
const BASE_WEIGHT = 200;

export function callEntry(call: Invocation): CallEntry {
  const detail = {
    trigger: clipped(call.trigger, LONGEST_NAME),
    triggerName: call.triggerName && clipped(call.triggerName, LONGEST_NAME),
    method: clipped(call.method, LONGEST_NAME),
    path: clipped(call.path, LONGEST_PATH),
    status: amount(call.status),
    durationMs: amount(call.durationMs),
    waitedMs: call.waitedMs && amount(call.waitedMs),
    waitReason: call.waitReason,
    coldStart: call.coldStart,
    requestId: storedRequestId(call.requestId),
    error: call.error && clipped(call.error, LONGEST_ERROR),
    workFailed: call.workFailed,
    memoryMb: amount(call.memoryMb),
    version: call.version,
    attempt: call.attempt,
    skipped: call.skipped,
    times: call.times,
  };
  return {
    kind: "call",
    namespace: storedName(call.namespace),
    function: storedName(call.function),
    time: instant(call.time),
    detail,
    weight: BASE_WEIGHT + detail.path.length + detail.requestId.length + (detail.error?.length ?? 0),
  };
}

/** Serialises the detail early, because a buffered string costs the garbage collector less than an object. */
export function encoded({ kind, namespace, function: name, time, detail, weight }: CallEntry): Entry<string> {
  return { kind, namespace, function: name, time, detail: JSON.stringify(detail), weight };
}

export function logEntry(logged: LogLine): LogEntry {
  const line = clipped(withoutTerminalCodes(logged.line), LONGEST_LINE);
  const requestId = logged.requestId ? storedRequestId(logged.requestId) : undefined;
  return {
    kind: "log",
    namespace: storedName(logged.namespace),
    function: storedName(logged.function),
    time: instant(logged.time),
    detail: { stream: logged.stream, line, requestId, version: logged.version },
    dedupeKey: logged.dedupeKey,
    weight: BASE_WEIGHT + line.length + (requestId?.length ?? 0) + (logged.dedupeKey?.length ?? 0),
  };
}

/** Its target takes the place of the function. */
export function auditEntry({ namespace, time, target, changes, ...event }: AuditEvent): Entry<string> {
  const detail = JSON.stringify({
    ...event,
    actor: clipped(event.actor, LONGEST_PATH),
    changes: changes.slice(0, MOST_CHANGES).map((change) => clipped(change, LONGEST_NAME)),
  });
  return {
    kind: "audit",
    namespace: storedName(namespace),
    function: storedName(target),
    time: instant(time),
    detail,
    weight: BASE_WEIGHT + detail.length,
  };
}

/** Names are columns of their own, and PostgreSQL's text holds neither NUL nor lone surrogates. */
export function storedName(name: string): string {
  return clipped(name, LONGEST_NAME).toWellFormed().replaceAll("\0", "\uFFFD");
}

export function storedRequestId(id: string): string {
  return clipped(id, LONGEST_NAME);
}

function clipped(text: string, longest: number): string {
  // The text is copied, because a slice would keep the original in memory.
  return text.length > longest ? Buffer.from(`${text.slice(0, longest)}…`).toString() : text;
}

function amount(value: number): number {
  return value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
}

function instant(time: number): number {
  return Math.floor(amount(time)) || Date.now();
}
