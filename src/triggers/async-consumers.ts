import type { FunctionSource } from "#invocation/function-index.ts";
import { Consumer } from "#queue/consumer.ts";
import { asyncQueueOf, functionOfQueue } from "#queue/names.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { type AsyncDeliveryPorts, asyncSubscriptionOf } from "./async-delivery.ts";

export interface AsyncConsumersOptions extends AsyncDeliveryPorts, Background {
  functions: FunctionSource;
  isSuspended(namespace: string): boolean;
  /** Reports each tenant, and then each one whose queues or suspension may have changed. */
  onTenantChange(listener: (namespace: string) => void): void;
  /** It reads the store, since this replica may hear of a new function's queue before it hears of the function. */
  isDeleted(fn: ObjectKey): Promise<boolean>;
}

/** A function that the store has and the index lacks is being deployed or deleted. */
const RECHECK_MS = 10_000;

/**
 * Reads the queue of each function that has had an async call. Each has its own consumer, so no backlog holds up
 * another. Every replica runs this.
 */
export class AsyncConsumers {
  readonly #consumers = new Map<string, Consumer>();
  readonly #draining = new AbortController();
  readonly #loop: ReconcileLoop;

  constructor(private readonly options: AsyncConsumersOptions) {
    const { queues, functions, log } = options;
    const signal = AbortSignal.any([options.signal, this.#draining.signal]);
    this.#loop = new ReconcileLoop((key) => this.#reconcile(key), {
      name: "async calls",
      concurrency: 64,
      signal,
      log,
    });
    functions.onChange((key) => this.#loop.enqueue(key));
    options.onTenantChange((namespace) => {
      for (const name of queues.namesIn(namespace).flatMap((queue) => functionOfQueue(queue) ?? []))
        this.#loop.enqueue({ namespace, name });
    });
  }

  /** Starts no more calls, and gives those under way this long to end. The rest are made again later. */
  async drain(graceMs: number): Promise<void> {
    this.#draining.abort();
    await Promise.all([...this.#consumers.values()].map((consumer) => consumer.stop(graceMs)));
    await this.#loop.idle();
  }

  async #reconcile(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const { queues, functions, isSuspended } = this.options;
    const [id, fn] = [formatKey(key), functions.get(key)];
    const hasQueue = queues.namesIn(key.namespace).includes(asyncQueueOf(key).name);
    const exists = fn !== undefined && fn.expiry > Date.now();
    const runs = hasQueue && exists && !fn.isOff && !isSuspended(key.namespace);
    const subscription = runs ? asyncSubscriptionOf(key, fn, this.options) : undefined;

    const current = this.#consumers.get(id);
    if (subscription && current?.update(subscription)) return undefined;
    if (current) {
      await current.stop(exists ? undefined : 0);
      this.#consumers.delete(id);
      return { againInMs: 0 };
    }
    if (subscription && !this.#draining.signal.aborted)
      this.#consumers.set(id, new Consumer(subscription, this.options));
    return hasQueue && !fn ? this.#removeIfDeleted(key) : undefined;
  }

  /** A delete removes the queue itself. This is for one that could not, and for a queue that a late call made again. */
  async #removeIfDeleted(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const { queues, records, isDeleted } = this.options;
    if (!(await isDeleted(key))) return { againInMs: RECHECK_MS };
    await records.forget(key.namespace, key.name);
    await queues.remove(asyncQueueOf(key));
    return undefined;
  }
}
