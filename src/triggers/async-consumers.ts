import type { FunctionSource } from "#invocation/function-index.ts";
import { Consumer } from "#queue/consumer.ts";
import { asyncQueueOf, functionOfQueue } from "#queue/names.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { untilAborted } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { type AsyncDeliveryPorts, asyncSubscriptionOf } from "./async-delivery.ts";
import { DEFAULT_RETRIES } from "./defaults.ts";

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
 * Reads the queue of each function that has had an async call, and removes it with its function. Each has its own
 * consumer, so no backlog holds up another. Every replica runs this, and it resolves once the signal has stopped it.
 */
export async function consumeAsyncCalls(options: AsyncConsumersOptions): Promise<void> {
  const { queues, records, functions, signal, log } = options;
  const consumers = new Map<string, Consumer>();

  async function reconcile(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const [id, queue, fn] = [formatKey(key), asyncQueueOf(key), functions.get(key)];
    const hasQueue = queues.namesIn(key.namespace).includes(queue.name);
    const current = consumers.get(id);
    if (hasQueue && fn && !fn.isOff && fn.expiry > Date.now() && !options.isSuspended(key.namespace)) {
      const subscription = asyncSubscriptionOf(key, fn.maxRetries ?? DEFAULT_RETRIES, options);
      if (current) current.subscription = subscription;
      else consumers.set(id, new Consumer(subscription, options));
      return undefined;
    }
    await current?.stop();
    consumers.delete(id);
    if (!hasQueue || fn) return undefined;
    if (!(await options.isDeleted(key))) return { againInMs: RECHECK_MS };
    await records.forget(key.namespace, key.name);
    await queues.remove(queue);
    return undefined;
  }

  const loop = new ReconcileLoop(reconcile, { name: "async calls", concurrency: 64, signal, log });
  functions.onChange((key) => loop.enqueue(key));
  options.onTenantChange((namespace) => {
    for (const name of queues.namesIn(namespace).flatMap((queue) => functionOfQueue(queue) ?? []))
      loop.enqueue({ namespace, name });
  });
  await untilAborted(signal);
  await loop.idle();
  await Promise.all([...consumers.values()].map(({ stopped }) => stopped));
}
