import type { Channel, ConsumeMessage, GetMessage, Replies } from "amqplib";
import { type Broker, type Reader, retryUntilAborted } from "#queue/broker.ts";
import type { Message } from "#queue/message.ts";
import type { QueueKey } from "#queue/names.ts";
import { KeyedLock, untilAborted } from "#support/async.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import { peek, pick, take } from "./browsing.ts";
import {
  AmqpConnection,
  type AmqpConnectionOptions,
  brokerUnavailable,
  isNotFound,
  isOutOfChannels,
} from "./connection.ts";
import { decode } from "./encoding.ts";
import { Publisher } from "./publisher.ts";
import { Retries } from "./retries.ts";
import { QUORUM_ARGUMENTS, queuesIn, topologyOf } from "./topology.ts";

const REDRIVE_BATCH = 100;

/** Keeps messages in RabbitMQ. It connects when it is first used. */
export class RabbitMqBroker implements Broker {
  /** One more is opened whenever these have no channel left. */
  readonly #connections: AmqpConnection[] = [];
  readonly #publisher: Publisher;
  readonly #creating = new KeyedLock();
  /** Emits the name of each part that had to be created. */
  readonly #created = new EventTarget();

  constructor(private readonly options: AmqpConnectionOptions) {
    // A full broker blocks connections that publish, so the acknowledgements that empty it need their own.
    this.#publisher = new Publisher(new AmqpConnection("publisher", options));
  }

  async declare(key: QueueKey): ReturnType<Broker["declare"]> {
    const parts = queuesIn(topologyOf(key));
    const [waiting, dead, ...retries] =
      (await this.#find(parts)) ??
      (await this.#creating.run(parts.join(), () => Array.fromAsync(parts, (part) => this.#provide(part))));
    return {
      waiting: waiting?.messageCount ?? 0,
      retrying: retries.reduce((sum, { messageCount }) => sum + messageCount, 0),
      dead: dead?.messageCount ?? 0,
      readers: waiting?.consumerCount ?? 0,
    };
  }

  add(key: QueueKey, message: Message): Promise<void> {
    return this.#publisher.send(topologyOf(key).waiting, message);
  }

  read(key: QueueKey, reader: Reader): Promise<void> {
    return this.#withQueue(key, async (channel) => {
      const topology = topologyOf(key);
      const lost = new AbortController();
      const lose = (): void => lost.abort();
      const ending = AbortSignal.any([reader.signal, lost.signal]);
      const move = (part: string, message: Message): Promise<void> =>
        retryUntilAborted(() => this.#publisher.send(part, message), ending);
      const retries = new Retries(channel, topology, move);

      // A message is acknowledged only once the broker has confirmed its copy in the next part.
      const deliver = async (stored: ConsumeMessage): Promise<void> => {
        const settlement = await reader.handle(decode(stored), ending);
        if (settlement === "released") return channel.nack(stored);
        if (settlement !== "done") {
          const { part, message } = settlement;
          await (part === "dead" ? move(topology.dead, message) : retries.add(message));
        }
        channel.ack(stored);
      };
      const inFlight = new Set<Promise<void>>();
      const receive = (stored: ConsumeMessage | null): void => {
        // amqplib passes `null` when the queue is deleted.
        if (!stored) lose();
        if (!stored || ending.aborted) return;
        const work: Promise<void> = deliver(stored)
          .catch(lose)
          .finally(() => inFlight.delete(work));
        inFlight.add(work);
      };

      channel.on("close", lose);
      // A quorum queue that is deleted just after its consumer has started may never tell that consumer.
      this.#created.addEventListener(topology.waiting, lose, { signal: ending });
      await channel.prefetch(reader.prefetch);
      await channel.consume(topology.waiting, receive);
      reader.onStart();
      const retrying = retries.run(ending).catch(lose);
      await untilAborted(ending);
      if (!reader.signal.aborted) reader.onLoss();
      await Promise.all([retrying, ...inFlight]);
    });
  }

  readDead(key: QueueKey, most: number): Promise<Message[]> {
    return this.#withQueue(key, async (channel) => {
      const taken = await peek(channel, topologyOf(key).dead);
      const timeOf = ({ failure }: Message): number => failure?.at ?? 0;
      return taken
        .map(decode)
        .sort((a, b) => timeOf(a) - timeOf(b))
        .slice(0, most);
    });
  }

  findDead(key: QueueKey, id: string): Promise<Message | undefined> {
    return this.#withQueue(key, (channel) => pick(channel, topologyOf(key).dead, id));
  }

  async redriveDead(key: QueueKey, id?: string): Promise<string[]> {
    const sendBack = (message: Message): Promise<void> =>
      this.add(key, { ...message, failures: 0, failure: undefined });
    if (id !== undefined) return (await this.#removeDead(key, id, sendBack)) ? [id] : [];
    const { dead } = await this.declare(key);
    return this.#withChannel(async (channel) => {
      const requeue = async (stored: GetMessage): Promise<string> => {
        const message = decode(stored);
        await sendBack(message);
        channel.ack(stored);
        return message.id;
      };
      const ids: string[] = [];
      while (ids.length < dead) {
        const batch = await take(channel, topologyOf(key).dead, Math.min(REDRIVE_BATCH, dead - ids.length));
        if (batch.length === 0) break;
        ids.push(...(await Promise.all(batch.map(requeue))));
      }
      return ids;
    });
  }

  async purgeDead(key: QueueKey, id?: string): Promise<number> {
    if (id !== undefined) return (await this.#removeDead(key, id, async () => {})) ? 1 : 0;
    return this.#withQueue(
      key,
      async (channel) => (await channel.purgeQueue(topologyOf(key).dead)).messageCount,
    );
  }

  async erase(key: QueueKey): Promise<void> {
    const parts = queuesIn(topologyOf(key));
    await this.#withChannel((channel) => Promise.all(parts.map((part) => channel.deleteQueue(part))));
  }

  #removeDead(
    key: QueueKey,
    id: string,
    before: (message: Message) => Promise<void>,
  ): Promise<Message | undefined> {
    return this.#withQueue(key, (channel) => pick(channel, topologyOf(key).dead, id, before));
  }

  /** Undefined if any is missing. It names no type, so it also finds the classic queues of release 0.1.20. */
  #find(parts: string[]): Promise<Replies.AssertQueue[] | undefined> {
    return this.#withChannel((channel) =>
      Array.fromAsync(parts, (part) => channel.checkQueue(part)).catch((error) =>
        isNotFound(error) ? undefined : Promise.reject(error),
      ),
    );
  }

  async #provide(part: string): Promise<Replies.AssertQueue> {
    const [found] = (await this.#find([part])) ?? [];
    if (found) return found;
    this.#created.dispatchEvent(new Event(part));
    return this.#withChannel((channel) =>
      channel.assertQueue(part, { durable: true, arguments: QUORUM_ARGUMENTS }),
    );
  }

  async #withQueue<T>(key: QueueKey, work: (channel: Channel) => Promise<T>): Promise<T> {
    await this.declare(key);
    return this.#withChannel(work);
  }

  async #openChannel(): Promise<Channel> {
    for (let index = 0; ; index++) {
      this.#connections[index] ??= new AmqpConnection("consumers", this.options);
      try {
        return await (this.#connections[index] as AmqpConnection).open((it) => it.createChannel());
      } catch (error) {
        if (!isOutOfChannels(error)) throw error;
      }
    }
  }

  /** Messages that the work leaves unacknowledged are put back. */
  async #withChannel<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    let channel: Channel | undefined;
    try {
      channel = await this.#openChannel();
      return await work(channel);
    } catch (error) {
      if (isProblem(error)) throw error;
      const { signal, log } = this.options;
      if (!signal.aborted) log.warn({ cause: messageOf(error) }, "A request to the message broker failed");
      throw brokerUnavailable();
    } finally {
      await channel?.close().catch(() => {});
    }
  }
}
