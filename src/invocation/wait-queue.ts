import type { WaitReason } from "#history/records.ts";
import { PROBE_HEADER } from "#languages/adapter.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { InvokeRequest } from "./runner.ts";

export type WaitingCall = Pick<InvokeRequest, "headers" | "signal" | "onWait" | "isOwn" | "peer">;

export interface WaitQueueOptions {
  /** Finds out whether one of the function's instances made a call that came without its token. */
  isOwn?(call: WaitingCall): Promise<boolean>;
  onEmpty?(): void;
}

interface Waiter<Slot> {
  resolve(slot: Slot): void;
  reject(reason: unknown): void;
}

export const MOST_WAITING = 1000;
/** A function that waits for itself holds a slot that its call may need, so that call is given only this long. */
const OWN_CALL_MS = 1000;

const causes: Record<WaitReason, string> = {
  full: say("instances_full"),
  blocked: say("instances_blocked"),
  starting: say("instances_starting"),
  machine: say("machine_full"),
};

/** The calls that wait for one function's instances, first come first served. One whose caller leaves is dropped. */
export class WaitQueue<Slot> {
  /** Why the first in line cannot be served. Its owner leaves it unset for a wait too short to be worth a record. */
  reason?: WaitReason;
  /** A deploy's probes and the function's own calls go first. */
  readonly #urgent = new Set<Waiter<Slot>>();
  readonly #others = new Set<Waiter<Slot>>();

  constructor(private readonly options: WaitQueueOptions = {}) {}

  get size(): number {
    return this.#urgent.size + this.#others.size;
  }

  /** Fails with `rate_limited` if the queue is full or the time runs out. */
  async wait(call: WaitingCall, timeoutMs: number): Promise<Slot> {
    const { signal } = call;
    signal?.throwIfAborted();
    const line = call.isOwn || call.headers.has(PROBE_HEADER) ? this.#urgent : this.#others;
    if (line.size >= MOST_WAITING)
      throw refusal(say("queue_of_calls_full", { count: MOST_WAITING }), this.reason);

    const { promise, resolve, reject } = Promise.withResolvers<Slot>();
    const since = performance.now();
    const leave = (): void => {
      if (!line.delete(waiter)) return;
      clearTimeout(timer);
      clearInterval(deadlockTimer);
      signal?.removeEventListener("abort", abort);
      if (this.reason) call.onWait?.(performance.now() - since, this.reason);
      if (this.size > 0) return;
      this.reason = undefined;
      this.options.onEmpty?.();
    };
    const waiter: Waiter<Slot> = {
      resolve(slot) {
        leave();
        resolve(slot);
      },
      reject(reason) {
        leave();
        reject(reason);
      },
    };
    const abort = (): void => waiter.reject(signal?.reason);
    const timer = setTimeout(() => waiter.reject(waitedTooLong(timeoutMs, this.reason)), timeoutMs);
    const deadlockTimer = setInterval(
      async () => {
        if (this.reason !== "full") return;
        clearInterval(deadlockTimer);
        if (call.isOwn || (await this.options.isOwn?.(call))) waiter.reject(deadlock());
      },
      Math.min(OWN_CALL_MS, timeoutMs / 2),
    );
    signal?.addEventListener("abort", abort);
    line.add(waiter);
    return promise;
  }

  /** Gives slots to the first in line, for as long as there are any. */
  serve(claim: () => Slot | undefined): void {
    for (const waiter of this.#waiters()) {
      const slot = claim();
      if (slot === undefined) return;
      waiter.resolve(slot);
    }
  }

  rejectAll(reason: unknown): void {
    for (const waiter of this.#waiters()) waiter.reject(reason);
  }

  *#waiters(): Iterable<Waiter<Slot>> {
    yield* this.#urgent;
    yield* this.#others;
  }
}

/** The refusal of a call that has waited for as long as it may. */
export function waitedTooLong(timeoutMs: number, reason: WaitReason | undefined): Problem {
  return refusal(say("none_came_free", { seconds: timeoutMs / 1000 }), reason);
}

function refusal(summary: string, reason: WaitReason = "blocked"): Problem {
  return new Problem("rate_limited", coded("no_free_instance", { summary, cause: causes[reason] }));
}

function deadlock(): Problem {
  return new Problem("rate_limited", coded("function_called_itself"));
}
