import { say } from "./messages/index.ts";

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Like `withDeadline`, but its clock can be stopped. */
export class Deadline {
  readonly signal: AbortSignal;
  readonly #expiry = new AbortController();
  #leftMs: number;
  #running?: { since: number; timer: Timer };

  constructor(signal: AbortSignal, milliseconds: number) {
    this.signal = AbortSignal.any([signal, this.#expiry.signal]);
    this.#leftMs = milliseconds;
    this.resume();
  }

  pause(): void {
    if (!this.#running) return;
    clearTimeout(this.#running.timer);
    this.#leftMs -= performance.now() - this.#running.since;
    this.#running = undefined;
  }

  resume(): void {
    const expire = (): void =>
      this.#expiry.abort(new DOMException(say("operation_timed_out"), "TimeoutError"));
    this.#running ??= {
      since: performance.now(),
      timer: setTimeout(expire, Math.min(Math.max(this.#leftMs, 0), LONGEST_TIMER_MS)).unref(),
    };
  }
}
