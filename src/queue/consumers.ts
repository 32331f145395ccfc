import { Consumer, type ConsumerOptions, type Subscription } from "./consumer.ts";

interface TriggerKey {
  namespace: string;
  name: string;
}

export interface ConsumersOptions extends Omit<ConsumerOptions, "onChange"> {
  /** Called when the result of `keep` would change. */
  onChange?(trigger: TriggerKey): void;
}

/** One consumer for each trigger. */
export class Consumers {
  readonly #current = new Map<string, Consumer>();
  /** This set includes consumers that are still stopping. */
  readonly #running = new Set<Consumer>();

  constructor(private readonly options: ConsumersOptions) {}

  /** Starts or updates the trigger's consumer. Returns the reason if it is inactive. */
  keep({ namespace, name }: TriggerKey, subscription: Subscription): Promise<string | undefined> {
    const trigger = { namespace, name };
    const current = this.#current.get(idOf(trigger));
    if (current?.subscription.queue.name === subscription.queue.name) {
      current.subscription = subscription;
      return current.inactiveReason();
    }
    void current?.stop();
    const onChange = (): void => this.options.onChange?.(trigger);
    const consumer = new Consumer(subscription, { ...this.options, onChange });
    this.#current.set(idOf(trigger), consumer);
    this.#running.add(consumer);
    void consumer.stopped.then(() => this.#running.delete(consumer));
    return consumer.inactiveReason();
  }

  /** Stops the trigger's consumer. The queue and its messages stay. */
  async drop(trigger: TriggerKey): Promise<void> {
    const consumer = this.#current.get(idOf(trigger));
    this.#current.delete(idOf(trigger));
    await consumer?.stop();
  }

  /** Resolves when every consumer has stopped. Call it after the signal has aborted. */
  async stopped(): Promise<void> {
    await Promise.all([...this.#running].map(({ stopped }) => stopped));
  }
}

function idOf({ namespace, name }: TriggerKey): string {
  return `${namespace}/${name}`;
}
