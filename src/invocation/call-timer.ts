import type { InvokeRequest } from "./runner.ts";

const SHORTEST_EXTENSION_MS = 20;

/** Enforces a function's timeout, which does not count the time spent waiting for the caller's body. */
export class CallTimer {
  #timer: Timer;
  #extendedMs = 0;

  constructor(
    private readonly body: InvokeRequest["body"],
    timeoutMs: number,
    private readonly onTimeout: () => void,
  ) {
    this.#timer = setTimeout(() => this.#expire(), timeoutMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #expire(): void {
    const waitedMs = this.body instanceof Uint8Array ? 0 : (this.body?.waitedMs ?? 0);
    const owedMs = waitedMs - this.#extendedMs;
    this.#extendedMs = waitedMs;
    if (owedMs > 0) this.#timer = setTimeout(() => this.#expire(), Math.max(owedMs, SHORTEST_EXTENSION_MS));
    else this.onTimeout();
  }
}
