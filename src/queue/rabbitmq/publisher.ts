import type { ConfirmChannel } from "amqplib";
import type { Message } from "#queue/message.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { type AmqpConnection, brokerUnavailable } from "./connection.ts";
import { encode } from "./encoding.ts";

interface Unconfirmed {
  queue: string;
  fail(problem: Problem): void;
}

const CONFIRM_TIMEOUT_MS = 15_000;

/** Publishes messages, and resolves only once the broker has them on disk. */
export class Publisher {
  readonly #unconfirmed = new Set<Unconfirmed>();
  #channel: Promise<ConfirmChannel> | undefined;

  constructor(private readonly connection: AmqpConnection) {}

  /** Fails with `not_found` if the broker has no such queue. After any other failure the message may be there. */
  async send(queue: string, message: Message): Promise<void> {
    if (this.connection.isBlocked) throw new Problem("unavailable", coded("broker_short_of_room"));
    const { promise, resolve, reject: fail } = Promise.withResolvers<void>();
    const unconfirmed = { queue, fail };
    const timer = setTimeout(
      () => fail(new Problem("unavailable", coded("broker_did_not_confirm"))),
      CONFIRM_TIMEOUT_MS,
    );
    const publish = (channel: ConfirmChannel): void => {
      const { content, properties } = encode(message);
      channel.sendToQueue(queue, content, { ...properties, persistent: true, mandatory: true }, (error) =>
        error ? fail(brokerUnavailable()) : resolve(),
      );
    };
    this.#unconfirmed.add(unconfirmed);
    this.#channel ??= this.#open();
    this.#channel.then(publish).catch(() => fail(brokerUnavailable()));
    try {
      await promise;
    } finally {
      clearTimeout(timer);
      this.#unconfirmed.delete(unconfirmed);
    }
  }

  async #open(): Promise<ConfirmChannel> {
    const forget = (): void => {
      this.#channel = undefined;
    };
    try {
      const channel = await this.connection.open((connection) => connection.createConfirmChannel());
      // The broker also confirms an unroutable message, but emits `return` first.
      channel.on("return", ({ fields }) => {
        for (const { queue, fail } of this.#unconfirmed)
          if (queue === fields.routingKey) fail(new Problem("not_found", coded("queue_just_deleted")));
      });
      return channel.on("close", forget);
    } catch (error) {
      forget();
      throw error;
    }
  }
}
