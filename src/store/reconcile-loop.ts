import { backoff } from "#support/async.ts";
import { LONGEST_TIMER_MS } from "#support/deadline.ts";
import { mayTakeSlot } from "#support/fair-slots.ts";
import type { Background } from "#support/log.ts";
import { formatKey, type ObjectKey } from "./store.ts";

/**
 * Brings one object to its desired state. It gets a name, never an event, and reads the current state itself,
 * so missed or repeated events do no harm. Return `againInMs` to requeue. A thrown error is retried with
 * backoff.
 */
export type Reconcile = (key: ObjectKey, signal: AbortSignal) => Promise<{ againInMs: number } | undefined>;

export interface ReconcileLoopOptions extends Background {
  name: string;
  concurrency: number;
  /** For passes that a tenant can make long. One namespace then gets at most half of them. */
  isShared?: boolean;
}

/** A work queue without duplicates. No key is reconciled twice at once. */
export class ReconcileLoop {
  readonly #queued = new Map<string, ObjectKey>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #passesByNamespace = new Map<string, number>();
  readonly #timers = new Map<string, Timer>();
  readonly #failures = new Map<string, number>();

  constructor(
    private readonly reconcile: Reconcile,
    private readonly options: ReconcileLoopOptions,
  ) {
    options.signal.addEventListener("abort", () => {
      for (const timer of this.#timers.values()) clearTimeout(timer);
    });
  }

  enqueue({ namespace, name }: ObjectKey): void {
    const id = formatKey({ namespace, name });
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
    this.#queued.set(id, { namespace, name });
    this.#startWork();
  }

  /** Resolves when no pass is running. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  #startWork(): void {
    for (const [id, key] of this.#queued) {
      if (this.options.signal.aborted || this.#running.size >= this.options.concurrency) return;
      if (this.#running.has(id) || !this.#isWithinShare(key)) continue;
      this.#count(key, 1);
      this.#queued.delete(id);
      // The pass starts on a later tick, so that it is on record as running before it can enqueue.
      const pass = Promise.resolve().then(() => this.#pass(id, key));
      this.#running.set(id, pass);
    }
  }

  #isWithinShare({ namespace }: ObjectKey): boolean {
    const { isShared, concurrency } = this.options;
    return (
      !isShared || mayTakeSlot(this.#passesByNamespace.get(namespace) ?? 0, concurrency - this.#running.size)
    );
  }

  #count({ namespace }: ObjectKey, change: number): void {
    const passes = (this.#passesByNamespace.get(namespace) ?? 0) + change;
    if (passes > 0) this.#passesByNamespace.set(namespace, passes);
    else this.#passesByNamespace.delete(namespace);
  }

  async #pass(id: string, key: ObjectKey): Promise<void> {
    const { name, signal, log } = this.options;
    let againInMs: number | undefined;
    try {
      againInMs = (await this.reconcile(key, signal))?.againInMs;
      this.#failures.delete(id);
    } catch (err) {
      const failures = (this.#failures.get(id) ?? 0) + 1;
      this.#failures.set(id, failures);
      againInMs = backoff(failures, 50, 60_000);
      if (!signal.aborted) log.warn({ err, loop: name, ...key, failures }, "Could not reconcile; will retry");
    }
    this.#running.delete(id);
    this.#count(key, -1);
    if (againInMs !== undefined && !signal.aborted && !this.#queued.has(id)) {
      this.#timers.set(
        id,
        setTimeout(() => this.enqueue(key), Math.min(againInMs, LONGEST_TIMER_MS)),
      );
    }
    this.#startWork();
  }
}
