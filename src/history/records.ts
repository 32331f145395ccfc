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
}

export interface LogLine {
  namespace: string;
  function: string;
  time: number;
  stream: "stdout" | "stderr";
  line: string;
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

export const MINUTE_MS = 60_000;
export const DAY_MS = 86_400_000;
