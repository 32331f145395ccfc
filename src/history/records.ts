export const waitReasons = ["full", "blocked", "starting", "machine"] as const;
export type WaitReason = (typeof waitReasons)[number];

/** The trigger of an entry for what an instance computed between calls. It is metered, and counts as no call. */
export const BACKGROUND = "background";

export interface Invocation {
  namespace: string;
  function: string;
  /** Milliseconds since the epoch. */
  time: number;
  /** Such as `http`, `timer` or `console`. */
  trigger: string;
  triggerName?: string;
  method: string;
  path: string;
  status: number;
  durationMs: number;
  /** The part of its duration that it waited for an instance, which is not metered. */
  waitedMs?: number;
  waitReason?: WaitReason;
  coldStart?: boolean;
  requestId: string;
  error?: string;
  /** Its work after the answer failed, which makes it an error whatever its status. */
  workFailed?: true;
  memoryMb: number;
  /** The number of the version that answered, where that is known. */
  version?: number;
  /** Counts the calls with one message or one async request from 1. They share a `requestId`. */
  attempt?: number;
  /** A schedule's time that ended with no answer, for the cause in `error`. It is listed, and counts as no call. */
  skipped?: boolean;
  /** How many times a skip stands for. It is 1 unless given. */
  times?: number;
}

export const streams = ["stdout", "stderr"] as const;
export type Stream = (typeof streams)[number];

export interface LogLine {
  namespace: string;
  function: string;
  time: number;
  stream: Stream;
  line: string;
  /** Of the call that wrote it. A line that was written as the code loaded has none. */
  requestId?: string;
  version?: number;
  /** A function's lines with the same key are stored once, even by two replicas. It is not read back. */
  dedupeKey?: string;
}

export const levels = ["trace", "debug", "info", "warn", "error", "fatal"] as const;
export type Level = (typeof levels)[number];

export interface StoredLine extends LogLine {
  /** Only a line of JSON has one. */
  level?: Level;
}

export interface FunctionName {
  namespace: string;
  name: string;
}

export interface InvocationPage {
  items: Invocation[];
  next?: string;
}

/** What calls and lines can both be picked by. Only those that pass every part are given. */
interface Filter {
  requestId?: string;
  version?: number;
  /** Milliseconds since the epoch. */
  since?: number;
  /** This moment itself is left out. */
  until?: number;
}

export interface InvocationQuery extends Filter {
  limit: number;
  cursor?: string;
  /** A call has failed if it has a 5xx status or an error. */
  failed?: boolean;
  trigger?: string;
  triggerName?: string;
}

export interface LogFilter extends Filter {
  /** Plain text that the line holds, in any case. */
  text?: string;
  /** This level and those above it. */
  level?: Level;
  stream?: Stream;
}

export interface LogQuery extends LogFilter {
  limit: number;
  before?: string;
  after?: string;
}

export interface LogPage {
  items: StoredLine[];
  /** Pass as `before`. It is absent at the start of the log, and when following. */
  older?: string;
  /** Pass as `after` to follow. */
  newest?: string;
}

export interface UsageQuery {
  /** `YYYY-MM`, in UTC. */
  month: string;
  namespace?: string;
}

export interface Usage {
  namespace: string;
  function: string;
  calls: number;
  /** Calls with a 5xx status or an error. */
  errors: number;
  gbSeconds: number;
}

/** A series of equal time steps, each a whole number of minutes. */
export interface Span {
  from: number;
  stepMs: number;
  steps: number;
}

/** What one function did in one step of a span. */
export interface Step {
  function: string;
  index: number;
  calls: number;
  errors: number;
  totalMs: number;
  longestMs: number;
}

/** The calls of one version, on all replicas. */
export interface VersionCounts {
  /** Those that began while it ran beside the live one. */
  started: number;
  /** Those that ended. */
  calls: number;
  /** Those with a status of 500 or more, or whose work after the answer failed. */
  errors: number;
  /** Those whose caller left, or did not send its body. */
  abandoned: number;
}

/** All that one version has done, on all replicas. A time is 0 if it has never happened. */
export interface Counters {
  function: string;
  /** 0 for the calls whose version is not known. */
  version: number;
  calls: number;
  /** Those with a status of 500 or more, or whose work after the answer failed. */
  errors: number;
  /** Those whose caller left, or did not send its body. */
  abandoned: number;
  coldStarts: number;
  /** Scheduled runs that were not made. They are not among the calls. */
  skipped: number;
  gbSeconds: number;
  totalMs: number;
  /** The calls between each two of `DURATION_BOUNDS_MS`, and then the slower ones. WebSockets are left out. */
  buckets: number[];
  lastCallAt: number;
  lastErrorAt: number;
  /** When a scheduled run last began or was skipped. */
  lastScheduledAt: number;
  lastScheduledSuccessAt: number;
}

/** Each has a column in `history_counters`. */
export const DURATION_BOUNDS_MS = [
  5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000,
];

/** A change that was made for a tenant. It names what changed, and never holds a variable's value. */
export interface AuditEvent {
  namespace: string;
  time: number;
  actor: string;
  door: string;
  /** Such as `function.update`. */
  action: string;
  /** The name of what was changed. */
  target: string;
  changes: string[];
  /** The code of its failure, if it failed. */
  failure?: string;
  requestId?: string;
}

export interface AuditQuery {
  limit: number;
  cursor?: string;
  target?: string;
}

export interface AuditPage {
  items: AuditEvent[];
  next?: string;
}

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;
export const MB_MS_PER_GB_SECOND = 1024 * 1000;
