import { isDeepStrictEqual } from "node:util";
import type { History } from "#history/history.ts";
import { withoutQuery } from "#invocation/runner.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { backoff, KeyedLock, retry, untilAborted } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { parseSchedule, validateSchedule } from "./cron.ts";
import { advance, causes, endSkipping, type Note } from "./schedule-plan.ts";
import type { ScheduleState, ScheduleStates } from "./schedule-states.ts";
import {
  obstacleOf,
  type RunOptions,
  recordSkip,
  type ScheduledCall,
  ScheduledRun,
} from "./scheduled-run.ts";

export interface SchedulerOptions extends RunOptions {
  states: ScheduleStates;
  history: Pick<History, "flush" | "invocations">;
  /** How long the calls under way may go on once the signal has aborted. */
  drainMs(): number;
}

/** Schedules that have no reconciler of their own. */
export interface ScheduleSource {
  scheduleOf(key: ObjectKey): ScheduledCall | undefined;
  /** Reports every present key, and then each whose schedule may have changed. */
  onChange(listener: (key: ObjectKey) => void): void;
}

export interface Kept {
  /** Missing if the schedule has no more times. */
  againInMs?: number;
  /** The time of the latest call that this process began. */
  lastRun?: string;
}

/**
 * Ends each time of a schedule as a recorded call or a recorded skip. A time is stored before anything is done about
 * it, so it is called at most once, and whoever leads after a crash writes the record that is missing.
 */
export class Scheduler {
  readonly #lock = new KeyedLock();
  /** By schedule: the run that is waiting or under way. */
  readonly #runs = new Map<string, ScheduledRun>();
  readonly #lastRuns = new Map<string, string>();
  /** By the id of the note that each is about. */
  readonly #tasks = new Map<string, Promise<void>>();
  readonly #cutOff = new AbortController();
  readonly #listeners: ((key: ObjectKey) => void)[] = [];

  constructor(private readonly options: SchedulerOptions) {}

  /** Deals with the times that have come, and tells when to ask again. */
  keep(call: ScheduledCall): Promise<Kept> {
    const { states } = this.options;
    const id = formatKey(call.key);
    return this.#lock.run(id, async () => {
      const stored = await states.get(call.key);
      const [schedule, now] = [parseSchedule(call.cron, call.since), Date.now()];
      const obstacle = obstacleOf(call, this.options) ?? this.#runs.get(id)?.obstacle;
      const state = advance(resume(stored, call, now), { schedule, now, obstacle });
      // A term that has ended leaves the time to the next leader.
      this.options.signal.throwIfAborted();
      if (!isDeepStrictEqual(JSON.parse(JSON.stringify(state)), stored)) await states.put(state);
      this.#settleNotes(state, stored, call);
      const next = schedule.nextAfter(new Date(state.through));
      return { againInMs: next && next.getTime() - Date.now(), lastRun: this.#lastRuns.get(id) };
    });
  }

  /** Forgets a schedule. A call that is under way goes on. */
  drop(key: ObjectKey): Promise<void> {
    const id = formatKey(key);
    return this.#lock.run(id, async () => {
      this.#runs.get(id)?.stopWaiting(causes.removed);
      this.#lastRuns.delete(id);
      const stored = await this.options.states.get(key);
      if (!stored) return;
      const state = structuredClone(stored);
      endSkipping(state);
      await this.options.states.delete(key);
      this.#settleNotes(state, stored);
    });
  }

  /** The schedules that have a state. Some may have been removed while nobody led. */
  keys(): Promise<ObjectKey[]> {
    return this.options.states.keys();
  }

  /** Reports a schedule whose call has begun. */
  onRun(listener: (key: ObjectKey) => void): void {
    this.#listeners.push(listener);
  }

  /** Keeps a source's schedules until the signal aborts, and then stops. */
  async follow(source: ScheduleSource): Promise<void> {
    const { signal, log } = this.options;
    const reconcile: Reconcile = async (key) => {
      const call = source.scheduleOf(key);
      const cause = call && validateSchedule(call.cron);
      if (cause) log.warn({ ...key, cause }, "A time trigger cannot run");
      const { againInMs }: Kept = (await (call && !cause ? this.keep(call) : this.drop(key))) ?? {};
      return againInMs === undefined ? undefined : { againInMs };
    };
    const loop = new ReconcileLoop(reconcile, { name: "schedules", concurrency: 16, signal, log });
    for (const key of await this.keys()) loop.enqueue(key);
    source.onChange((key) => signal.aborted || loop.enqueue(key));
    await untilAborted(signal);
    await loop.idle();
    await this.stop();
  }

  /** Call it once the signal has aborted. It resolves when every call has ended and has its record. */
  async stop(): Promise<void> {
    for (const run of this.#runs.values()) run.stopWaiting(causes.stopped);
    const cause = new Problem("unavailable", coded("scheduled_call_cut"));
    const timer = setTimeout(() => this.#cutOff.abort(cause), this.options.drainMs());
    await this.idle();
    clearTimeout(timer);
  }

  async idle(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks.values());
  }

  #settleNotes(state: ScheduleState, stored: ScheduleState | undefined, call?: ScheduledCall): void {
    for (const note of state.notes.filter(({ id }) => !this.#tasks.has(id))) {
      const isLeftOver = stored?.notes.some(({ id }) => id === note.id);
      const task = (stored && isLeftOver ? this.#recover(stored, note) : this.#begin(state, note, call))
        .then(() => this.#clear(state.key, note))
        .catch((err) => this.options.log.warn({ err, ...state.key }, "A schedule's record is left for later"))
        .finally(() => this.#tasks.delete(note.id));
      this.#tasks.set(note.id, task);
    }
  }

  async #begin(state: ScheduleState, note: Note, call?: ScheduledCall): Promise<void> {
    if (!call || note.cause) return recordSkip(state, note, this.options);
    const id = formatKey(call.key);
    const run = new ScheduledRun(call, note, this.options);
    this.#runs.set(id, run);
    const cause = await run.perform(this.#cutOff.signal, () => {
      this.#lastRuns.set(id, new Date(note.due).toISOString());
      for (const listener of this.#listeners) listener(call.key);
    });
    this.#runs.delete(id);
    if (cause) recordSkip(state, { ...note, cause }, this.options);
  }

  /** The crash may have come after the record was stored. */
  async #recover(state: ScheduleState, note: Note): Promise<void> {
    const fn = { namespace: state.key.namespace, name: state.function };
    // A call's time is worked out from its duration, and may come out a little early.
    const query = { requestId: note.id, since: note.due - 60_000, limit: 1 };
    const { items } = await this.#insist(() => this.options.history.invocations(fn, query));
    if (items.length === 0) recordSkip(state, note, this.options);
  }

  async #clear(key: ObjectKey, note: Note): Promise<void> {
    const { history, states } = this.options;
    // While the database is away the record stays in the history's buffer, where notes would pile up without end.
    await history.flush().catch(() => {});
    await this.#insist(() =>
      this.#lock.run(formatKey(key), async () => {
        const state = await states.get(key);
        if (!state?.notes.some(({ id }) => id === note.id)) return;
        await states.put({ ...state, notes: state.notes.filter(({ id }) => id !== note.id) });
      }),
    );
  }

  #insist<T>(work: () => Promise<T>): Promise<T> {
    return retry(work, (_, failures) => backoff(failures, 100, 30_000), this.options.signal);
  }
}

/** The stored state, brought up to date with what is asked for now. */
function resume(stored: ScheduleState | undefined, call: ScheduledCall, now: number): ScheduleState {
  const { key, cron, since } = call;
  const asked = {
    ...{ key: { namespace: key.namespace, name: key.name }, uid: key.uid, cron, since },
    ...{ function: call.function, name: call.name ?? key.name },
    ...{ method: call.request?.method ?? "POST", path: withoutQuery(call.request?.path ?? "/") },
  };
  const after = call.after === undefined ? undefined : Date.parse(call.after);
  if (!stored) return { ...asked, through: after ?? now, notes: [] };
  if (stored.uid === key.uid && stored.cron === cron)
    return { ...stored, ...asked, through: Math.max(stored.through, after ?? 0) };
  // The earlier schedule may have had times that nobody was there to see.
  const changedAt = after ?? now;
  const schedule = parseSchedule(stored.cron, stored.since);
  const ended =
    stored.uid === key.uid ? advance(stored, { schedule, now: changedAt, obstacle: causes.changed }) : stored;
  return { ...ended, ...asked, through: Math.max(ended.through, changedAt) };
}
