import { backoff, pause, untilAborted } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import type { Settlement } from "./broker.ts";
import { afterFailure, type Message } from "./message.ts";
import type { QueueKey } from "./names.ts";
import type { Queues } from "./queues.ts";
import { Turns } from "./turns.ts";

/** A message is postponed when the failure is not caused by it. That does not count as a retry. */
export type Outcome = "done" | "postponed" | { cause: string };

export interface DeliveryContext {
  /** Aborts when the call is to be cut off. */
  signal: AbortSignal;
  turns: Turns;
}

export interface Subscription {
  queue: QueueKey;
  maxRetries: number;
  /** How many of its messages are taken at once. */
  prefetch?: number;
  handle(message: Message, context: DeliveryContext): Promise<Outcome>;
  /** Called before a message goes to the dead letters. If it fails, the message is delivered again. */
  onDeath?(message: Message, signal: AbortSignal): Promise<void>;
}

export interface ConsumerOptions {
  queues: Queues;
  /** Stops the consumer at once. Messages in flight are requeued. */
  signal: AbortSignal;
  log: Log;
  /** Called when `inactiveReason` has changed. */
  onChange?(): void;
}

const POSTPONE_MS = 1000;
const FIRST_TRY_MS = 3000;
const GRACE_MS = 10_000;

/** Consumes one queue, reconnecting as needed. It decides what becomes of each message. */
export class Consumer {
  readonly stopped: Promise<void>;
  readonly #stopping = new AbortController();
  readonly #aborting = new AbortController();
  readonly #turns = new Turns();
  readonly #firstTry = Promise.withResolvers<void>();
  /** A reading that has been replaced takes no more messages, and stays here until it has settled those it has. */
  readonly #readings = new Set<Promise<unknown>>();
  #replacing = new AbortController();
  #inactiveReason: string | undefined = say("broker_connecting");

  constructor(
    private subscription: Subscription,
    private readonly options: ConsumerOptions,
  ) {
    setTimeout(this.#firstTry.resolve, FIRST_TRY_MS).unref();
    this.#startReading();
    this.stopped = untilAborted(AbortSignal.any([options.signal, this.#stopping.signal])).then(async () => {
      await Promise.all(this.#readings);
    });
  }

  /** Goes on with this subscription. Returns false if that needs a new consumer. */
  update(subscription: Subscription): boolean {
    const { queue, prefetch } = this.subscription;
    if (subscription.queue.name !== queue.name) return false;
    this.subscription = subscription;
    if (subscription.prefetch !== prefetch) this.#startReading();
    return true;
  }

  /** Why no messages arrive. A new consumer is first given a moment to connect. */
  async inactiveReason(): Promise<string | undefined> {
    await this.#firstTry.promise;
    return this.#inactiveReason;
  }

  /** Gives messages in flight time to finish, so that they need not be delivered twice. */
  async stop(graceMs = GRACE_MS): Promise<void> {
    this.#stopping.abort();
    const timer = setTimeout(() => this.#aborting.abort(), graceMs);
    await this.stopped;
    clearTimeout(timer);
  }

  #startReading(): void {
    this.#replacing.abort();
    this.#replacing = new AbortController();
    const stopping = AbortSignal.any([this.options.signal, this.#stopping.signal, this.#replacing.signal]);
    const reading: Promise<unknown> = this.#run(stopping).then(() => this.#readings.delete(reading));
    this.#readings.add(reading);
  }

  async #run(stopping: AbortSignal): Promise<void> {
    const { queues } = this.options;
    const { queue, prefetch = 1 } = this.subscription;
    for (let failures = 1; !stopping.aborted; failures++) {
      try {
        await queues.read(queue, {
          signal: stopping,
          prefetch,
          onStart: () => this.#report(undefined),
          onLoss: () => this.#report(say("broker_unreachable")),
          handle: (message, ending) => this.#process(message, ending),
        });
        failures = 1;
      } catch (error) {
        if (stopping.aborted) return;
        this.#reportFailure(error);
      }
      await pause(backoff(failures, 250, 5000), stopping).catch(() => {});
    }
  }

  async #process(delivered: Message, ending: AbortSignal): Promise<Settlement> {
    const { handle, maxRetries, onDeath } = this.subscription;
    const signal = AbortSignal.any([this.options.signal, this.#aborting.signal]);
    const outcome = await handle(delivered, { signal, turns: this.#turns }).catch((error) => ({
      cause: messageOf(error),
    }));
    if (outcome === "done") return "done";
    if (outcome === "postponed" || signal.aborted) return postpone(ending);
    const message = afterFailure(delivered, outcome.cause);
    if (message.failures <= maxRetries) return { part: "retrying", message };
    try {
      await onDeath?.(message, signal);
      return { part: "dead", message };
    } catch (err) {
      if (!signal.aborted) this.options.log.warn({ err }, "A message could not become a dead letter");
      return postpone(ending);
    }
  }

  #reportFailure(error: unknown): void {
    const cause = messageOf(error);
    if (cause !== this.#inactiveReason)
      this.options.log.warn({ ...this.subscription.queue, cause }, "A queue cannot be read; will try again");
    this.#report(isProblem(error) ? cause : say("queue_not_opened"));
  }

  #report(inactiveReason: string | undefined): void {
    this.#firstTry.resolve();
    if (inactiveReason === this.#inactiveReason) return;
    this.#inactiveReason = inactiveReason;
    this.options.onChange?.();
  }
}

async function postpone(ending: AbortSignal): Promise<Settlement> {
  await pause(POSTPONE_MS, ending).catch(() => {});
  return "released";
}
