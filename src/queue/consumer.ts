import type { Channel, ConsumeMessage } from "amqplib";
import { backoff, pause, untilAborted } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import { brokerUnavailable, retryUntilAborted } from "./amqp-connection.ts";
import type { Broker } from "./broker.ts";
import { afterFailure, type Message, messageIn } from "./message.ts";
import { Retries } from "./retries.ts";
import { declare, type QueueKey, type Topology } from "./topology.ts";

/** A message is postponed when the failure is not caused by it. That does not count as a retry. */
export type Outcome = "done" | "postponed" | { cause: string };

export interface Subscription {
  queue: QueueKey;
  maxRetries: number;
  handle(message: Message, signal: AbortSignal): Promise<Outcome>;
  /** Called before a message goes to the dead letters. */
  onDeath?(message: Message): Promise<void>;
}

export interface ConsumerOptions {
  broker: Broker;
  /** Stops the consumer at once. Messages in flight are requeued. */
  signal: AbortSignal;
  log: Log;
  /** Called when `inactiveReason` has changed. */
  onChange(): void;
}

/** The state of one channel. */
interface Session {
  channel: Channel;
  topology: Topology;
  retries: Retries;
  /** Aborts when no more messages are to be taken. */
  ending: AbortSignal;
}

const PREFETCH = 10;
const POSTPONE_MS = 1000;
const FIRST_TRY_MS = 3000;
const GRACE_MS = 10_000;

/** Consumes one queue, reconnecting as needed. It acknowledges a message only once that is handled or moved. */
export class Consumer {
  readonly stopped: Promise<void>;
  readonly #stopping = new AbortController();
  readonly #aborting = new AbortController();
  readonly #firstTry = Promise.withResolvers<void>();
  #inactiveReason: string | undefined = "It is connecting to the message broker.";

  constructor(
    /** May be replaced by another for the same queue. */
    public subscription: Subscription,
    private readonly options: ConsumerOptions,
  ) {
    setTimeout(this.#firstTry.resolve, FIRST_TRY_MS).unref();
    this.stopped = this.#run(AbortSignal.any([options.signal, this.#stopping.signal]));
  }

  /** Why no messages arrive. A new consumer is first given a moment to connect. */
  async inactiveReason(): Promise<string | undefined> {
    await this.#firstTry.promise;
    return this.#inactiveReason;
  }

  /** Gives messages in flight time to finish, so that they need not be delivered twice. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const timer = setTimeout(() => this.#aborting.abort(), GRACE_MS);
    await this.stopped;
    clearTimeout(timer);
  }

  async #run(stopping: AbortSignal): Promise<void> {
    const { broker, log } = this.options;
    const { queue } = this.subscription;
    for (let failures = 1; !stopping.aborted; failures++) {
      try {
        await broker.withQueue(queue, (channel, topology) => this.#consume(channel, topology, stopping));
        failures = 1;
      } catch (error) {
        if (stopping.aborted) return;
        const cause = messageOf(error);
        if (cause !== this.#inactiveReason)
          log.warn({ ...queue, cause }, "A queue cannot be read; will try again");
        this.#report(isProblem(error) ? cause : "The queue could not be opened.");
      }
      await pause(backoff(failures, 250, 5000), stopping).catch(() => {});
    }
  }

  async #consume(channel: Channel, topology: Topology, stopping: AbortSignal): Promise<void> {
    const lost = new AbortController();
    const lose = (): void => lost.abort();
    const ending = AbortSignal.any([stopping, lost.signal]);
    const retries = new Retries(channel, topology, (part, message) => this.#move(part, message, ending));
    const inFlight = new Set<Promise<void>>();
    const receive = (stored: ConsumeMessage | null): void => {
      // amqplib passes `null` when the queue is deleted.
      if (!stored) lose();
      if (!stored || ending.aborted) return;
      const work: Promise<void> = this.#process(stored, { channel, topology, retries, ending })
        .catch(lose)
        .finally(() => inFlight.delete(work));
      inFlight.add(work);
    };

    channel.on("close", lose);
    await declare(channel, topology);
    await channel.prefetch(PREFETCH);
    await channel.consume(topology.waiting, receive);
    this.#report(undefined);
    const retrying = retries.run(ending).catch(lose);
    await untilAborted(ending);
    if (!stopping.aborted) this.#report(brokerUnavailable().message);
    await Promise.all([retrying, ...inFlight]);
  }

  async #process(stored: ConsumeMessage, session: Session): Promise<void> {
    const { channel, ending } = session;
    const signal = AbortSignal.any([this.options.signal, this.#aborting.signal]);
    const message = messageIn(stored);
    const outcome = await this.subscription
      .handle(message, signal)
      .catch((error) => ({ cause: messageOf(error) }));
    if (outcome === "done") return channel.ack(stored);
    if (outcome === "postponed" || signal.aborted) {
      await pause(POSTPONE_MS, ending).catch(() => {});
      return channel.nack(stored);
    }
    await this.#retryOrDeadLetter(afterFailure(message, outcome.cause), session);
    channel.ack(stored);
  }

  async #retryOrDeadLetter(message: Message, { topology, retries, ending }: Session): Promise<void> {
    const { maxRetries, onDeath } = this.subscription;
    if (message.failures <= maxRetries) return retries.add(message);
    await onDeath?.(message);
    await this.#move(topology.dead, message, ending);
  }

  #move(part: string, message: Message, ending: AbortSignal): Promise<void> {
    return retryUntilAborted(() => this.options.broker.move(this.subscription.queue, part, message), ending);
  }

  #report(inactiveReason: string | undefined): void {
    this.#firstTry.resolve();
    if (inactiveReason === this.#inactiveReason) return;
    this.#inactiveReason = inactiveReason;
    this.options.onChange();
  }
}
