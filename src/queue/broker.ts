import type { Channel } from "amqplib";
import { KeyedLock } from "#support/async.ts";
import { describeLimit, type SizeLimit } from "#support/bodies.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { AmqpConnection, type AmqpConnectionOptions, brokerUnavailable } from "./amqp-connection.ts";
import { type Content, type Message, newMessage } from "./message.ts";
import { Publisher } from "./publisher.ts";
import { type Counts, declare, type QueueKey, queuesIn, type Topology, topologyOf } from "./topology.ts";

/** Records each tenant's queues. AMQP cannot list queues, so they are recorded before they are created. */
export interface QueueRegistry {
  namesIn(namespace: string): string[];
  /** Fails if the tenant is at its limit or is being deleted. */
  add(key: QueueKey, most: number): Promise<void>;
  /** Removes the record once `erase` has succeeded. */
  remove(key: QueueKey, erase: () => Promise<void>): Promise<void>;
}

export interface BrokerOptions extends AmqpConnectionOptions {
  registry: QueueRegistry;
  messageLimit: SizeLimit;
  /** The limit per tenant. */
  mostQueues: number;
  /** The limit per queue, including retries and dead letters. */
  mostMessages: number;
}

/** The `messageQueueType` of a MessageQueueTrigger. */
export const BROKER_TYPE = "rabbitmq";

export const NO_BROKER =
  "This installation has no message broker. Its administrator must set SLESS_RABBITMQ_URL.";

/** A queue's counts are cached for this long, and incremented on each publish. */
const COUNTS_TTL_MS = 1000;
/** This is AMQP's limit. */
const LONGEST_CONTENT_TYPE = 255;

/** The installation's RabbitMQ, as tenants' queues. It connects when it is first used. */
export class Broker {
  readonly #reading: AmqpConnection;
  readonly #publisher: Publisher;
  readonly #tenantLock = new KeyedLock();
  readonly #cachedCounts = new Map<string, Promise<Counts>>();

  constructor(private readonly options: BrokerOptions) {
    // A full broker blocks connections that publish, so the acknowledgements that empty it need their own.
    this.#reading = new AmqpConnection("consumers", options);
    this.#publisher = new Publisher(new AmqpConnection("publisher", options));
  }

  get messageLimit(): SizeLimit {
    return this.options.messageLimit;
  }

  namesIn(namespace: string): string[] {
    return this.options.registry.namesIn(namespace);
  }

  /** Adds a message, creating the queue if needed. Returns its id once the broker has confirmed it. */
  async publish(key: QueueKey, content: Content): Promise<string> {
    const { messageLimit, mostMessages } = this.options;
    if (content.body.length > messageLimit.bytes)
      throw new Problem("too_large", `The message is past ${describeLimit(messageLimit)}.`);
    if (Buffer.byteLength(content.contentType ?? "") > LONGEST_CONTENT_TYPE)
      throw new Problem("invalid", `A message's content type must be at most ${LONGEST_CONTENT_TYPE} bytes.`);
    const counts = await this.#countsOf(key);
    if (counts.waiting + counts.retrying + counts.dead >= mostMessages) {
      throw new Problem(
        "limit_reached",
        `The queue ${key.name} is full: it may hold ${mostMessages} messages (SLESS_MAX_QUEUE_LENGTH), ` +
          `and ${counts.dead} of those in it are dead letters.`,
      );
    }
    counts.waiting++;
    const message = newMessage(content);
    await this.move(key, topologyOf(key).waiting, message);
    return message.id;
  }

  /** Puts a message in one part of its queue. No limit applies, because the message was already accepted. */
  async move(key: QueueKey, part: string, message: Message): Promise<void> {
    try {
      await this.#publisher.send(part, message);
    } catch (error) {
      if (!isProblem(error, "not_found")) throw error;
      await this.withQueue(key, declare);
      await this.#publisher.send(part, message);
    }
  }

  counts(key: QueueKey): Promise<Counts> {
    return this.withExisting(key, declare);
  }

  /** Deletes the queue and all its messages. */
  async delete(key: QueueKey): Promise<void> {
    const { consumers } = await this.withExisting(key, declare);
    if (consumers > 0)
      throw new Problem("conflict", `A trigger reads the queue ${key.name}. Delete or disable that first.`);
    await this.options.registry.remove(key, () => this.erase(key));
  }

  /** Deletes a queue in the broker even if it has consumers, and leaves its record. */
  async erase(key: QueueKey): Promise<void> {
    const topology = topologyOf(key);
    await this.#withChannel((channel) =>
      Promise.all(queuesIn(topology).map((queue) => channel.deleteQueue(queue))),
    );
    this.#cachedCounts.delete(topology.waiting);
  }

  /** Records the queue if it is new, and runs `work` on a channel. Unacknowledged messages are requeued afterwards. */
  async withQueue<T>(key: QueueKey, work: (channel: Channel, topology: Topology) => Promise<T>): Promise<T> {
    const topology = topologyOf(key);
    await this.options.registry.add(key, this.options.mostQueues);
    return this.#withChannel((channel) => work(channel, topology));
  }

  /** Like `withQueue`, for an existing queue. A tenant's requests are serialised, to limit its channels. */
  async withExisting<T>(
    key: QueueKey,
    work: (channel: Channel, topology: Topology) => Promise<T>,
  ): Promise<T> {
    const topology = topologyOf(key);
    if (!this.namesIn(key.namespace).includes(key.name))
      throw new Problem("not_found", `There is no queue named ${key.name}.`);
    try {
      return await this.#tenantLock.run(key.namespace, () =>
        this.#withChannel((channel) => work(channel, topology)),
      );
    } finally {
      // The work may have removed messages, so the cached counts are dropped.
      this.#cachedCounts.delete(topology.waiting);
    }
  }

  #countsOf(key: QueueKey): Promise<Counts> {
    const { waiting } = topologyOf(key);
    const known = this.#cachedCounts.get(waiting);
    if (known) return known;
    const pending = this.withQueue(key, declare);
    const forget = (): unknown =>
      this.#cachedCounts.get(waiting) === pending && this.#cachedCounts.delete(waiting);
    this.#cachedCounts.set(waiting, pending);
    pending.then(() => setTimeout(forget, COUNTS_TTL_MS).unref(), forget);
    return pending;
  }

  async #withChannel<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    let channel: Channel | undefined;
    try {
      channel = await this.#reading.open((connection) => connection.createChannel());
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
