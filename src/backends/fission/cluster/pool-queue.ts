import type { LoadQueue } from "#backends/fission/deploy-target.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";

/** This is more than one, so that code that loads slowly does not block other deploys. */
const AT_ONCE = 2;

/**
 * Limits how many deploys ask an Environment's pool for a pod at once. Fission's own queue is unfair, and
 * doubles its backoff at each pod that is not ready: with ten waiting, ready pods sit idle for minutes.
 */
export class PoolQueue implements LoadQueue {
  /** Each pool has a queue of callbacks that admit a deploy. The first `AT_ONCE` have been admitted. */
  readonly #queues = new Map<string, (() => void)[]>();

  async awaitTurn(environment: ObjectKey, signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    const id = formatKey(environment);
    const queue = this.#queues.getOrInsert(id, []);
    const { promise: admitted, resolve: admit, reject } = Promise.withResolvers<void>();
    const advance = (): void => {
      for (const next of queue.slice(0, AT_ONCE)) next();
    };
    const giveUp = (): void => reject(signal.reason);
    const leave = (): void => {
      signal.removeEventListener("abort", giveUp);
      queue.splice(queue.indexOf(admit), 1);
      if (queue.length === 0) this.#queues.delete(id);
      advance();
    };

    queue.push(admit);
    signal.addEventListener("abort", giveUp);
    advance();
    await admitted.catch((reason) => {
      leave();
      throw reason;
    });
    return { [Symbol.dispose]: leave };
  }
}
