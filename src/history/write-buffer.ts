import { say } from "#support/messages/index.ts";
import { type CallEntry, type Entry, encoded, type LogEntry, logEntry } from "./entry.ts";
import { BACKGROUND, DAY_MS, DURATION_BOUNDS_MS, type FunctionName, MINUTE_MS } from "./records.ts";

/** What one version of a function used in one minute, since the last batch. */
export interface UsageRollup {
  namespace: string;
  function: string;
  /** 0 where it is not known. */
  version: number;
  minute: number;
  started: number;
  /** Those of the errors that were the caller's. */
  abandoned: number;
  calls: number;
  errors: number;
  totalMs: number;
  longestMs: number;
  mbMs: number;
  coldStarts: number;
  skipped: number;
  /** As in `Counters`. */
  buckets: number[];
  lastCallAt: number;
  lastErrorAt: number;
  lastScheduledAt: number;
  lastScheduledSuccessAt: number;
}

export interface Batch {
  entries: Entry[];
  rollups: UsageRollup[];
}

/** One tenant's calls, or its log lines, in order of arrival. */
interface Lane {
  queue: { entry: Entry; sequence: number }[];
  weight: number;
}

const LANE_WEIGHT = 8 << 20;
/** Above this total, only tenants with little buffered may add more. Above twice this, none may. */
const CROWDED_WEIGHT = 48 << 20;
const CROWDED_LANE_WEIGHT = 64 << 10;
const MAX_MINUTE_ROLLUPS = 100_000;
const ROLLUPS_PER_BATCH = 250;
const ZERO_USAGE = {
  started: 0,
  abandoned: 0,
  calls: 0,
  errors: 0,
  totalMs: 0,
  longestMs: 0,
  mbMs: 0,
  coldStarts: 0,
  skipped: 0,
  lastCallAt: 0,
  lastErrorAt: 0,
  lastScheduledAt: 0,
  lastScheduledSuccessAt: 0,
};
const DROPPED = {
  log: say("dropped_log_lines"),
  call: say("dropped_calls"),
  audit: say("dropped_changes"),
};

/** Holds unwritten entries. It is bounded, and a tenant that overfills it loses only its own entries. */
export class WriteBuffer {
  readonly #lanes = new Map<string, Lane>();
  readonly #rollups = new Map<string, { rollup: UsageRollup; sequence: number }>();
  /** The buffered log lines that report dropped entries, one for each function and kind. */
  readonly #notices = new Map<string, { entry: LogEntry; dropped: number }>();
  /** Caches the last lookup, because a busy function is called many times in a row and building a key is slow. */
  #latestRollup?: UsageRollup;
  #weight = 0;
  #sequence = 0;

  /** Returns a sequence number. Everything added afterwards has a higher one. */
  sequence(): number {
    return this.#sequence++;
  }

  /** Returns Infinity when the buffer is empty. */
  oldestSequence(): number {
    let oldest = this.#rollups.values().next().value?.sequence ?? Infinity;
    for (const { queue } of this.#lanes.values()) oldest = Math.min(oldest, queue[0]?.sequence ?? Infinity);
    return oldest;
  }

  addCall(entry: CallEntry): void {
    if (entry.detail.skipped) this.#countSkip(entry);
    else this.#count(entry);
    this.add(encoded(entry));
  }

  countStart({ namespace, name }: FunctionName, version: number): void {
    this.#rollupOf(namespace, name, version, this.#minuteOf(Date.now())).started++;
  }

  add(entry: Entry): void {
    const lane = this.#lanes.get(laneKey(entry));
    if ((lane?.weight ?? 0) + entry.weight <= this.#allowance()) this.#enqueue(entry, lane);
    else this.#noteDropped(entry);
  }

  /**
   * Removes entries of about this weight. Lanes are served round-robin, so a flood delays others by one batch
   * at most. Each turn is long, because one tenant's rows share index pages.
   */
  take(weight: number): Batch {
    const entries: Entry[] = [];
    const target = this.#weight - weight;
    for (const [key, lane] of [...this.#lanes]) {
      if (this.#weight <= target) break;
      entries.push(...this.#dequeue(lane, this.#weight - target));
      this.#lanes.delete(key);
      if (lane.queue.length > 0) this.#lanes.set(key, lane);
    }
    this.#completeNotices(entries);
    return { entries, rollups: this.#takeRollups() };
  }

  #allowance(): number {
    if (this.#weight < CROWDED_WEIGHT) return LANE_WEIGHT;
    return this.#weight < 2 * CROWDED_WEIGHT ? CROWDED_LANE_WEIGHT : 0;
  }

  #enqueue(entry: Entry, lane = this.#lanes.get(laneKey(entry))): void {
    const waiting = { entry, sequence: this.#sequence };
    this.#weight += entry.weight;
    if (lane) {
      lane.queue.push(waiting);
      lane.weight += entry.weight;
    } else this.#lanes.set(laneKey(entry), { queue: [waiting], weight: entry.weight });
  }

  #dequeue(lane: Lane, share: number): Entry[] {
    const entries: Entry[] = [];
    let weight = 0;
    for (const { entry } of lane.queue) {
      entries.push(entry);
      weight += entry.weight;
      if (weight >= share) break;
    }
    lane.queue.splice(0, entries.length);
    lane.weight -= weight;
    this.#weight -= weight;
    return entries;
  }

  #noteDropped({ kind, namespace, function: name, time }: Entry): void {
    const key = `${kind}\0${namespace}\0${name}`;
    const notice = this.#notices.get(key);
    if (notice) {
      notice.dropped++;
      return;
    }
    const entry = logEntry({ namespace, function: name, time, stream: "stderr", line: DROPPED[kind] });
    this.#notices.set(key, { entry, dropped: 1 });
    this.#enqueue(entry);
  }

  #completeNotices(leaving: Entry[]): void {
    if (this.#notices.size === 0) return;
    const taken = new Set(leaving);
    for (const [key, { entry, dropped }] of this.#notices) {
      if (!taken.has(entry)) continue;
      entry.detail.line = say("lines_dropped", { what: entry.detail.line, count: dropped });
      this.#notices.delete(key);
    }
  }

  #count({ namespace, function: name, time, detail }: CallEntry): void {
    const rollup = this.#rollupOf(namespace, name, detail.version ?? 0, this.#minuteOf(time));
    rollup.mbMs += detail.memoryMb * Math.max(detail.durationMs - (detail.waitedMs ?? 0), 0);
    if (detail.trigger === BACKGROUND) return;
    rollup.calls++;
    if (detail.status >= 500 || detail.error) rollup.errors++;
    if (detail.status < 500 && detail.error && !detail.workFailed) rollup.abandoned++;
    // How long a WebSocket stayed open is metered, but is no latency.
    const latencyMs = detail.status === 101 ? 0 : detail.durationMs;
    rollup.totalMs += latencyMs;
    rollup.longestMs = Math.max(rollup.longestMs, latencyMs);
    rollup.lastCallAt = Math.max(rollup.lastCallAt, time);
    countForMetrics(rollup, time, detail);
  }

  #countSkip({ namespace, function: name, time, detail }: CallEntry): void {
    const rollup = this.#rollupOf(namespace, name, 0, this.#minuteOf(time));
    rollup.skipped += detail.times ?? 1;
    rollup.lastScheduledAt = Math.max(rollup.lastScheduledAt, time);
  }

  #rollupOf(namespace: string, name: string, version: number, minute: number): UsageRollup {
    const latest = this.#latestRollup;
    if (
      latest?.minute === minute &&
      latest.version === version &&
      latest.function === name &&
      latest.namespace === namespace
    )
      return latest;
    this.#latestRollup = this.#rollups.getOrInsertComputed(
      `${namespace}\0${name}\0${version}\0${minute}`,
      () => ({
        rollup: {
          namespace,
          function: name,
          version,
          minute,
          ...ZERO_USAGE,
          buckets: Array(DURATION_BOUNDS_MS.length + 1).fill(0),
        },
        sequence: this.#sequence,
      }),
    ).rollup;
    return this.#latestRollup;
  }

  /** In a long outage the rollups would grow without bound, so past a limit they are kept per day, not per minute. */
  #minuteOf(time: number): number {
    const grain = this.#rollups.size < MAX_MINUTE_ROLLUPS ? MINUTE_MS : DAY_MS;
    return (time - (time % grain)) / MINUTE_MS;
  }

  #takeRollups(): UsageRollup[] {
    const rollups: UsageRollup[] = [];
    this.#latestRollup = undefined;
    for (const [key, { rollup }] of this.#rollups) {
      this.#rollups.delete(key);
      if (rollups.push(rollup) === ROLLUPS_PER_BATCH) break;
    }
    return rollups;
  }
}

function countForMetrics(rollup: UsageRollup, time: number, call: CallEntry["detail"]): void {
  const { status, durationMs } = call;
  if (call.coldStart) rollup.coldStarts++;
  // An alert asks how long ago a call failed, and a timeout began long before it did.
  if (status >= 500 || call.workFailed)
    rollup.lastErrorAt = Math.max(rollup.lastErrorAt, Math.floor(time + durationMs));
  if (status !== 101) {
    const bucket = DURATION_BOUNDS_MS.findLastIndex((bound) => bound < durationMs) + 1;
    rollup.buckets[bucket] = (rollup.buckets[bucket] ?? 0) + 1;
  }
  if (call.trigger !== "timer") return;
  rollup.lastScheduledAt = Math.max(rollup.lastScheduledAt, time);
  if (status < 400 && !call.error)
    rollup.lastScheduledSuccessAt = Math.max(rollup.lastScheduledSuccessAt, time);
}

function laneKey({ kind, namespace }: Entry): string {
  return kind === "call" ? namespace : `${kind}\0${namespace}`;
}
