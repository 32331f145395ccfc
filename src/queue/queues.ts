import { KeyedLock } from "#support/async.ts";
import { describeLimit, type SizeLimit } from "#support/bodies.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { Broker, Counts, Reader } from "./broker.ts";
import type { Content, Message } from "./message.ts";
import { functionOfQueue, pathOf, type QueueKey } from "./names.ts";

/** Records each tenant's queues. AMQP cannot list queues, so they are recorded before they are created. */
export interface QueueRegistry {
  namesIn(namespace: string): string[];
  /** Fails if the tenant is at its limit or is being deleted. */
  add(key: QueueKey, most: number): Promise<void>;
  /** Removes the record once `erase` has succeeded. */
  remove(key: QueueKey, erase: () => Promise<void>): Promise<void>;
}

export interface QueuesOptions {
  broker: Broker;
  registry: QueueRegistry;
  messageLimit: SizeLimit;
  /** The limit per tenant. */
  mostQueues: number;
  /** The limit per queue, including retries and dead letters. */
  mostMessages: number;
}

/** The `messageQueueType` of a MessageQueueTrigger that reads these queues, whichever broker keeps them. */
export const BROKER_TYPE = "rabbitmq";

export const NO_BROKER = say("no_broker");

/** A queue's counts are cached for this long, and incremented on each publish. */
const COUNTS_TTL_MS = 1000;
/** This is AMQP's limit. */
const LONGEST_CONTENT_TYPE = 255;

/** The tenants' queues, with their limits. */
export class Queues {
  readonly #tenantLock = new KeyedLock();
  readonly #cachedCounts = new Map<string, Promise<Counts>>();

  constructor(private readonly options: QueuesOptions) {}

  get messageLimit(): SizeLimit {
    return this.options.messageLimit;
  }

  namesIn(namespace: string): string[] {
    return this.options.registry.namesIn(namespace);
  }

  /** Adds a message, creating the queue if needed. Resolves to its id once it is on disk. */
  async publish(key: QueueKey, content: Content, id: string = crypto.randomUUID()): Promise<string> {
    const { broker, messageLimit, mostMessages } = this.options;
    if (content.body.length > messageLimit.bytes)
      throw new Problem("too_large", coded("message_too_large", { limit: describeLimit(messageLimit) }));
    if (Buffer.byteLength(content.contentType ?? "") > LONGEST_CONTENT_TYPE)
      throw new Problem("invalid", coded("content_type_too_long", { limit: LONGEST_CONTENT_TYPE }));
    const counts = await this.#recentCounts(key);
    if (counts.waiting + counts.retrying + counts.dead >= mostMessages) {
      throw new Problem(
        "limit_reached",
        coded("queue_full", { name: key.name, limit: mostMessages, dead: counts.dead }),
      );
    }
    counts.waiting++;
    const message = { ...content, id, failures: 0 };
    await broker.add(key, message).catch(async (error) => {
      if (!isProblem(error, "not_found")) throw error;
      await this.#create(key);
      await broker.add(key, message);
    });
    return id;
  }

  /** Creates the queue if needed. */
  async read(key: QueueKey, reader: Reader): Promise<void> {
    await this.#record(key);
    await this.options.broker.read(key, reader);
  }

  async counts(key: QueueKey): Promise<Counts> {
    const { waiting, retrying, dead } = await this.#withExisting(key, (broker) => broker.declare(key));
    return { waiting, retrying, dead };
  }

  readDead(key: QueueKey, most: number): Promise<Message[]> {
    return this.#withExisting(key, (broker) => broker.readDead(key, most));
  }

  async findDead(key: QueueKey, id: string): Promise<Message> {
    const message = await this.#withExisting(key, (broker) => broker.findDead(key, id));
    if (!message) throw noDeadLetter();
    return message;
  }

  async redriveDead(key: QueueKey, id?: string): Promise<string[]> {
    const ids = await this.#withExisting(key, (broker) => broker.redriveDead(key, id));
    if (id !== undefined && ids.length === 0) throw noDeadLetter();
    return ids;
  }

  async purgeDead(key: QueueKey, id?: string): Promise<number> {
    const count = await this.#withExisting(key, (broker) => broker.purgeDead(key, id));
    if (id !== undefined && count === 0) throw noDeadLetter();
    return count;
  }

  /** Deletes a queue with all its messages, unless something reads it. */
  async delete(key: QueueKey): Promise<void> {
    const { readers } = await this.#withExisting(key, (broker) => broker.declare(key));
    const fn = functionOfQueue(key.name);
    if (fn) throw new Problem("conflict", coded("queue_of_async_calls", { name: fn }));
    if (readers > 0) throw new Problem("conflict", coded("queue_in_use", { name: key.name }));
    await this.remove(key);
  }

  /** Like `delete`, whatever reads it, and whether or not it exists. */
  async remove(key: QueueKey): Promise<void> {
    if (this.namesIn(key.namespace).includes(key.name))
      await this.options.registry.remove(key, () => this.erase(key));
  }

  /** Like `remove`, but it leaves the queue's record. */
  async erase(key: QueueKey): Promise<void> {
    await this.options.broker.erase(key);
    this.#cachedCounts.delete(pathOf(key));
  }

  async #record(key: QueueKey): Promise<void> {
    pathOf(key);
    await this.options.registry.add(key, this.options.mostQueues);
  }

  async #create(key: QueueKey): Promise<Counts> {
    await this.#record(key);
    return this.options.broker.declare(key);
  }

  /** A tenant's requests are serialised, to limit what it takes of the broker. */
  async #withExisting<T>(key: QueueKey, work: (broker: Broker) => Promise<T>): Promise<T> {
    const path = pathOf(key);
    if (!this.namesIn(key.namespace).includes(key.name))
      throw new Problem("not_found", coded("no_such_queue", { name: key.name }));
    try {
      return await this.#tenantLock.run(key.namespace, () => work(this.options.broker));
    } finally {
      // The work may have removed messages, so the cached counts are dropped.
      this.#cachedCounts.delete(path);
    }
  }

  #recentCounts(key: QueueKey): Promise<Counts> {
    const path = pathOf(key);
    const known = this.#cachedCounts.get(path);
    if (known) return known;
    const pending = this.#create(key);
    const forget = (): unknown => this.#cachedCounts.get(path) === pending && this.#cachedCounts.delete(path);
    this.#cachedCounts.set(path, pending);
    pending.then(() => setTimeout(forget, COUNTS_TTL_MS).unref(), forget);
    return pending;
  }
}

function noDeadLetter(): Problem {
  return new Problem("not_found", coded("no_such_dead_letter"));
}
