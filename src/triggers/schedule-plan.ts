// Decides what becomes of each time that a schedule has come to: a call, or a skip with its cause.

import { say } from "#support/messages/index.ts";
import type { Schedule } from "./cron.ts";

/** One record that the history is owed. Times are in milliseconds since the epoch. */
export interface Note {
  /** The record's request id. */
  id: string;
  /** The first time that it stands for. */
  due: number;
  /** Why it is skipped. A call has none. */
  cause?: string;
  /** For a skip of several times. `last` is missing if they were too many to count. */
  count?: number;
  last?: number;
}

export interface Progress {
  /** Every time up to this one is in the history, or in one of the two below. */
  through: number;
  /** Each stays here until its record is stored, so that a crash loses none. */
  notes: Note[];
  /** After a skip, more for the same cause are summed up in `held` until this time. */
  skipping?: { cause: string; until: number; held?: Note };
}

export const causes = {
  down: say("skipped_platform_down"),
  running: say("skipped_previous_running"),
  waiting: say("skipped_previous_waiting"),
  suspended: say("skipped_suspended"),
  off: say("skipped_switched_off"),
  expired: say("skipped_expired"),
  stopped: say("skipped_platform_stopped"),
  removed: say("skipped_schedule_removed"),
  changed: say("skipped_schedule_changed"),
  lost: say("scheduled_call_lost"),
} as const;

/** The latest time that was missed by less than this, as in a change of leader, is made up for. */
const GRACE_MS = 60_000;
const SUM_MS = 60_000;
/** Each time costs some 50 µs to find, and every schedule is counted at once after an outage. */
const MOST_COUNTED = 1000;

/** Takes the progress up to `now`. `obstacle` is why no call can be made at present, if there is a reason. */
export function advance<T extends Progress>(
  progress: T,
  { schedule, now, obstacle }: { schedule: Schedule; now: number; obstacle?: string },
): T {
  const next = (after: number): number => schedule.nextAfter(new Date(after))?.getTime() ?? Infinity;
  const result = structuredClone(progress);
  if (next(progress.through) <= now) {
    const latest = timesIn(next, Math.max(progress.through, now - GRACE_MS), now).at(-1);
    const missed = timesIn(next, progress.through, latest === undefined ? now : latest - 1);
    if (missed.length > 0) skip(result, noteOf(missed, causes.down), now);
    if (latest !== undefined && obstacle) skip(result, noteOf([latest], obstacle), now);
    else if (latest !== undefined) {
      endSkipping(result);
      result.notes.push(noteOf([latest]));
    }
    result.through = now;
  }
  // Nothing is held back unless another time comes soon enough to bring it out.
  if (result.skipping && next(result.through) >= result.skipping.until) endSkipping(result);
  return result;
}

/** Gives what was held back a note of its own. */
export function endSkipping(progress: Progress): void {
  if (progress.skipping?.held) progress.notes.push(progress.skipping.held);
  delete progress.skipping;
}

/** The `error` of a skip's record. */
export function describeSkip({ due, cause = causes.lost, count = 1, last }: Note): string {
  if (count === 1) return cause;
  const from = new Date(due).toISOString();
  return last === undefined
    ? say("skipped_uncounted", { cause, count: MOST_COUNTED, from })
    : say("skipped_several", { cause, count, from, to: new Date(last).toISOString() });
}

function skip(progress: Progress, note: Note, now: number): void {
  const { skipping } = progress;
  const { cause = "", count = 1, last } = note;
  if (skipping?.cause === cause && now < skipping.until) {
    const { held } = skipping;
    skipping.held = held ? { ...held, count: (held.count ?? 1) + count, last } : note;
    return;
  }
  endSkipping(progress);
  progress.notes.push(note);
  progress.skipping = { cause, until: note.due + SUM_MS };
}

function noteOf(times: number[], cause?: string): Note {
  const note = { id: crypto.randomUUID(), due: times[0] ?? 0 };
  if (!cause) return note;
  return { ...note, cause, count: times.length, ...(times.length <= MOST_COUNTED && { last: times.at(-1) }) };
}

/** Stops one past the most that are counted. */
function timesIn(next: (after: number) => number, after: number, until: number): number[] {
  const times: number[] = [];
  for (let time = next(after); time <= until && times.length <= MOST_COUNTED; time = next(time))
    times.push(time);
  return times;
}
