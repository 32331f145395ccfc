import { Consumer } from "#queue/consumer.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { type QueueCall, type QueueDeliveryPorts, subscriptionOf } from "./queue-delivery.ts";

export interface QueueConsumersOptions extends QueueDeliveryPorts, Background {
  /** Called when `keep` would answer differently. */
  onChange?(trigger: ObjectKey): void;
}

/** One consumer for each trigger. */
export class QueueConsumers {
  readonly #current = new Map<string, Consumer>();
  /** With those that are still finishing. */
  readonly #running = new Set<Consumer>();

  constructor(private readonly options: QueueConsumersOptions) {}

  /** Starts the trigger's consumer or brings it up to date. Resolves to why no messages arrive, if they do not. */
  keep(trigger: QueueCall): Promise<string | undefined> {
    const { key } = trigger;
    const subscription = subscriptionOf(trigger, this.options);
    const current = this.#current.get(formatKey(key));
    if (current?.update(subscription)) return current.inactiveReason();
    void current?.stop();
    const consumer = new Consumer(subscription, {
      ...this.options,
      onChange: () => this.options.onChange?.(key),
    });
    this.#current.set(formatKey(key), consumer);
    this.#running.add(consumer);
    void consumer.stopped.then(() => this.#running.delete(consumer));
    return consumer.inactiveReason();
  }

  /** The queue and its messages stay. */
  async drop(trigger: ObjectKey): Promise<void> {
    const consumer = this.#current.get(formatKey(trigger));
    this.#current.delete(formatKey(trigger));
    await consumer?.stop();
  }

  /** Call it after the signal has aborted. */
  async stopped(): Promise<void> {
    await Promise.all([...this.#running].map(({ stopped }) => stopped));
  }
}
