import type { LoadQueue } from "#invocation/runner.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";

/** More than one, so that code which is slow to load holds nobody up. */
const AT_ONCE = 2;

/**
 * Lets a few deploys at a time ask an Environment's pool for a pod. Fission's own queue is unfair, and doubles
 * a waiter's pause whenever it meets a pod that is not ready: with ten waiting, ready pods lie unused for minutes.
 */
export class PoolQueue implements LoadQueue {
  /** For each pool, those whose turn it is and then those who wait, each as the call that admits it. */
  readonly #lines = new Map<string, (() => void)[]>();

  async awaitTurn(environment: ObjectKey, signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    const id = formatKey(environment);
    const line = this.#lines.get(id) ?? [];
    const { promise: admitted, resolve: admit, reject } = Promise.withResolvers<void>();
    const advance = (): void => {
      for (const next of line.slice(0, AT_ONCE)) next();
    };
    const giveUp = (): void => reject(signal.reason);
    const leave = (): void => {
      signal.removeEventListener("abort", giveUp);
      line.splice(line.indexOf(admit), 1);
      if (line.length === 0) this.#lines.delete(id);
      advance();
    };

    this.#lines.set(id, line);
    line.push(admit);
    signal.addEventListener("abort", giveUp);
    advance();
    await admitted.catch((reason) => {
      leave();
      throw reason;
    });
    return { [Symbol.dispose]: leave };
  }
}
