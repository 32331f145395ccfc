import type { Channel } from "amqplib";
import { type Message, retryDelaySec } from "#queue/message.ts";
import { pause } from "#support/async.ts";
import { decode } from "./encoding.ts";
import { type RetryQueue, retryQueueOf, type Topology } from "./topology.ts";

/** Another consumer of the same queue may have left retries behind. */
const POLL_MS = 30_000;

/**
 * Keeps failed messages aside, and brings each back when its delay is over. The broker could do that with a
 * TTL, but it moves expired messages without confirmation, and so may lose them in a crash.
 */
export class Retries {
  #wakeUp = new AbortController();

  constructor(
    private readonly channel: Channel,
    private readonly topology: Topology,
    private readonly move: (part: string, message: Message) => Promise<void>,
  ) {}

  async add(message: Message): Promise<void> {
    await this.move(retryQueueOf(this.topology.waiting, retryDelaySec(message)).queue, message);
    this.#wakeUp.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.#wakeUp = new AbortController();
      const waits = await Promise.all(this.topology.retries.map((retry) => this.#release(retry, signal)));
      const woken = AbortSignal.any([signal, this.#wakeUp.signal]);
      await pause(Math.min(POLL_MS, ...waits), woken).catch(() => {});
    }
  }

  /** Requeues the messages that are due, and returns the time until the next one is. */
  async #release({ queue, delayMs }: RetryQueue, signal: AbortSignal): Promise<number> {
    while (!signal.aborted) {
      const stored = await this.channel.get(queue);
      if (!stored) break;
      const message = decode(stored);
      const waitMs = (message.failure?.at ?? 0) + delayMs - Date.now();
      if (waitMs > 0) {
        this.channel.nack(stored);
        return waitMs;
      }
      await this.move(this.topology.waiting, message);
      this.channel.ack(stored);
    }
    return Number.POSITIVE_INFINITY;
  }
}
