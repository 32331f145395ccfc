import { EventEmitter, once } from "node:events";
import type { ResourceCache } from "#controller/resource-cache.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { withDeadline } from "#support/async.ts";

/** Lets requests wait for a change of an object without asking the store again and again. */
export class Waiters {
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(cache: ResourceCache) {
    cache.onChange((key) => this.#changes.emit(formatKey(key)));
  }

  /** Asks after each change of an object of this name, and says whether the answer was yes in time. */
  async until(
    key: ObjectKey,
    isDone: () => boolean | Promise<boolean>,
    wait: { ms: number; signal: AbortSignal },
  ): Promise<boolean> {
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, withDeadline(wait.signal, wait.ms)]);
    try {
      while (!signal.aborted) {
        const changed = once(this.#changes, formatKey(key), { signal }).catch(() => {});
        if (await isDone()) return true;
        await changed;
      }
      return false;
    } finally {
      over.abort();
    }
  }
}
