import { type CallEntry, type Entry, encoded, type LogEntry, logEntry } from "./entry.ts";
import { DAY_MS, MINUTE_MS } from "./records.ts";

/** What one function used in one minute, since the last batch. */
export interface UsageRollup {
  namespace: string;
  function: string;
  minute: number;
  calls: number;
  errors: number;
  totalMs: number;
  longestMs: number;
  mbMs: number;
  lastCallAt: number;
}

export interface Batch {
  entries: Entry[];
  rollups: UsageRollup[];
}

/** One tenant's calls, or its log lines, in order of arrival. */
interface Lane {
  queue: { entry: Entry; mark: number }[];
  weight: number;
}

const LANE_WEIGHT = 8 << 20;
/** Above this total, only tenants with little buffered may add more. Above twice this, none may. */
const CROWDED_WEIGHT = 48 << 20;
const CROWDED_LANE_WEIGHT = 64 << 10;
const CROWDED_TALLIES = 100_000;
const TALLIES_PER_BATCH = 250;
const NOTHING = { calls: 0, errors: 0, totalMs: 0, longestMs: 0, mbMs: 0, lastCallAt: 0 };

/** Holds unwritten entries. It is bounded, and a tenant that overfills it loses only its own entries. */
export class WriteBuffer {
  readonly #lanes = new Map<string, Lane>();
  readonly #tallies = new Map<string, { tally: UsageRollup; mark: number }>();
  /** The buffered log lines that report dropped entries, one for each function and kind. */
  readonly #notices = new Map<string, { entry: LogEntry; dropped: number }>();
  /** Caches the last lookup, because a busy function is called many times in a row and building a key is slow. */
  #latestTally?: UsageRollup;
  #weight = 0;
  #mark = 0;

  /** Returns a sequence number. Everything added afterwards has a higher one. */
  mark(): number {
    return this.#mark++;
  }

  /** Returns Infinity when the buffer is empty. */
  oldestMark(): number {
    let oldest = this.#tallies.values().next().value?.mark ?? Infinity;
    for (const { queue } of this.#lanes.values()) oldest = Math.min(oldest, queue[0]?.mark ?? Infinity);
    return oldest;
  }

  addCall(entry: CallEntry): void {
    this.#count(entry);
    this.add(encoded(entry));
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
    return { entries, rollups: this.#takeTallies() };
  }

  #allowance(): number {
    if (this.#weight < CROWDED_WEIGHT) return LANE_WEIGHT;
    return this.#weight < 2 * CROWDED_WEIGHT ? CROWDED_LANE_WEIGHT : 0;
  }

  #enqueue(entry: Entry, lane = this.#lanes.get(laneKey(entry))): void {
    const waiting = { entry, mark: this.#mark };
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
    const line = kind === "log" ? "Log lines dropped" : "Calls counted in usage but left out of the history";
    const entry = logEntry({ namespace, function: name, time, stream: "stderr", line });
    this.#notices.set(key, { entry, dropped: 1 });
    this.#enqueue(entry);
  }

  #completeNotices(leaving: Entry[]): void {
    if (this.#notices.size === 0) return;
    const taken = new Set(leaving);
    for (const [key, { entry, dropped }] of this.#notices) {
      if (!taken.has(entry)) continue;
      entry.detail.line = `[sless] ${entry.detail.line}: ${dropped}. They came faster than they could be stored.`;
      this.#notices.delete(key);
    }
  }

  #count({ namespace, function: name, time, detail }: CallEntry): void {
    const tally = this.#tallyOf(namespace, name, this.#minuteOf(time));
    tally.calls++;
    if (detail.status >= 500 || detail.error) tally.errors++;
    tally.totalMs += detail.durationMs;
    tally.longestMs = Math.max(tally.longestMs, detail.durationMs);
    tally.mbMs += detail.memoryMb * detail.durationMs;
    tally.lastCallAt = Math.max(tally.lastCallAt, time);
  }

  #tallyOf(namespace: string, name: string, minute: number): UsageRollup {
    const latest = this.#latestTally;
    if (latest?.minute === minute && latest.function === name && latest.namespace === namespace)
      return latest;
    this.#latestTally = this.#tallies.getOrInsertComputed(`${namespace}\0${name}\0${minute}`, () => ({
      tally: { namespace, function: name, minute, ...NOTHING },
      mark: this.#mark,
    })).tally;
    return this.#latestTally;
  }

  /** In a long outage the rollups would grow without bound, so past a limit they are kept per day, not per minute. */
  #minuteOf(time: number): number {
    const grain = this.#tallies.size < CROWDED_TALLIES ? MINUTE_MS : DAY_MS;
    return (time - (time % grain)) / MINUTE_MS;
  }

  #takeTallies(): UsageRollup[] {
    const rollups: UsageRollup[] = [];
    this.#latestTally = undefined;
    for (const [key, { tally }] of this.#tallies) {
      this.#tallies.delete(key);
      if (rollups.push(tally) === TALLIES_PER_BATCH) break;
    }
    return rollups;
  }
}

function laneKey({ kind, namespace }: Entry): string {
  return kind === "call" ? namespace : `${kind}\0${namespace}`;
}
