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
  coldStart?: boolean;
  requestId: string;
  error?: string;
  memoryMb: number;
  /** The number of the version that answered, where that is known. */
  version?: number;
  /** Counts the calls with one message or one async request from 1. They share a `requestId`. */
  attempt?: number;
  /** A schedule's time that ended with no answer, for the cause in `error`. It is listed, and counts as no call. */
  skipped?: boolean;
}

export interface LogLine {
  namespace: string;
  function: string;
  time: number;
  stream: "stdout" | "stderr";
  line: string;
  /** Of the call that wrote it. A line that was written as the code loaded has none. */
  requestId?: string;
  version?: number;
  /** A function's lines with the same key are stored once, even by two replicas. It is not read back. */
  dedupeKey?: string;
}

export interface FunctionName {
  namespace: string;
  name: string;
}

export interface InvocationPage {
  items: Invocation[];
  next?: string;
}

export interface LogQuery {
  limit: number;
  before?: string;
  after?: string;
  version?: number;
  requestId?: string;
}

export interface LogPage {
  items: LogLine[];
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
  /** Those with a status of 500 or more. */
  errors: number;
  /** Those whose caller left, or did not send its body. */
  abandoned: number;
}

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
