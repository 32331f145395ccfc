import type { FunctionRunner } from "#invocation/runner.ts";
import { type Broker, NO_BROKER } from "#queue/broker.ts";
import { Consumers } from "#queue/consumers.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { deliver } from "#triggers/queue-delivery.ts";
import { defaults } from "./constants.ts";
import type { Trigger } from "./objects.ts";

export interface QueueConsumersOptions {
  broker?: Broker;
  invoker: FunctionRunner;
  signal: AbortSignal;
  log: Log;
  /** Called when `keep` would answer differently. */
  onChange(trigger: ObjectKey): void;
}

/** Calls functions with the messages of their `queue` triggers. */
export class QueueConsumers {
  readonly #consumers: Consumers | undefined;
  readonly #runner: FunctionRunner;

  constructor({ broker, invoker, ...options }: QueueConsumersOptions) {
    this.#consumers = broker && new Consumers({ broker, ...options });
    this.#runner = invoker;
  }

  /** Consumes as the trigger now says, and answers with why it is not active. */
  async keep({ metadata, spec }: Trigger): Promise<string | undefined> {
    if (!this.#consumers) return NO_BROKER;
    const { namespace, name } = metadata;
    const { queue = "", functionRef, maxRetries = defaults.maxRetries } = spec;
    const delivery = {
      runner: this.#runner,
      target: { namespace, name: functionRef },
      trigger: name,
      queue,
      headers: { "content-type": "application/json" },
    };
    return this.#consumers.keep(metadata, {
      queue: { namespace, name: queue },
      maxRetries,
      handle: (message, signal) => deliver(delivery, message, signal),
    });
  }

  async drop(trigger: ObjectKey): Promise<void> {
    await this.#consumers?.drop(trigger);
  }

  async stopped(): Promise<void> {
    await this.#consumers?.stopped();
  }
}
