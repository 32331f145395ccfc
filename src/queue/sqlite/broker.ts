import { type Broker, type Reader, retryUntilAborted } from "#queue/broker.ts";
import type { Message } from "#queue/message.ts";
import { pathOf, type QueueKey } from "#queue/names.ts";
import { KeyedLock } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { MessageTable, type StoredMessage } from "./messages.ts";

/** What is known of a queue while it has readers. It is in memory alone, so a crash gives every message back. */
interface Reading {
  inFlight: Set<number>;
  /** One for each reader. */
  wakers: Set<() => void>;
}

/** Keeps messages in a SQLite file, which only this process may use. */
export class SqliteBroker implements Broker {
  readonly #table: MessageTable;
  readonly #readings = new Map<string, Reading>();
  readonly #taking = new KeyedLock();

  constructor(options: Background & { path: string }) {
    this.#table = new MessageTable(options);
  }

  async declare(key: QueueKey): ReturnType<Broker["declare"]> {
    const { inFlight = [], wakers } = this.#readings.get(pathOf(key)) ?? {};
    return { ...(await this.#table.count(pathOf(key), inFlight)), readers: wakers?.size ?? 0 };
  }

  async add(key: QueueKey, message: Message): Promise<void> {
    await this.#table.add(pathOf(key), message);
    this.#wake(pathOf(key));
  }

  async read(key: QueueKey, reader: Reader): Promise<void> {
    const queue = pathOf(key);
    const { signal } = reader;
    const reading = this.#readings.getOrInsert(queue, { inFlight: new Set(), wakers: new Set() });
    const deliveries = new Set<Promise<void>>();
    const deliver = (stored: StoredMessage): void => {
      const delivery = this.#deliver(stored, reader).finally(() => {
        deliveries.delete(delivery);
        reading.inFlight.delete(stored.number);
        this.#wake(queue);
      });
      deliveries.add(delivery);
    };

    let woken = Promise.withResolvers<void>();
    const wake = (): void => woken.resolve();
    reading.wakers.add(wake);
    signal.addEventListener("abort", wake);
    try {
      while (!signal.aborted) {
        woken = Promise.withResolvers();
        const { due, nextAt } = await this.#take(queue, reading, reader.prefetch - deliveries.size);
        reader.onStart();
        for (const stored of due) deliver(stored);
        const timer = nextAt === undefined ? undefined : setTimeout(wake, nextAt - Date.now());
        await woken.promise;
        clearTimeout(timer);
      }
    } finally {
      signal.removeEventListener("abort", wake);
      await Promise.all(deliveries);
      reading.wakers.delete(wake);
      if (reading.wakers.size === 0) this.#readings.delete(queue);
    }
  }

  async readDead(key: QueueKey, most: number): Promise<Message[]> {
    return (await this.#table.first(pathOf(key), "dead", most)).map(({ message }) => message);
  }

  findDead(key: QueueKey, id: string): Promise<Message | undefined> {
    return this.#table.findDead(pathOf(key), id);
  }

  async redriveDead(key: QueueKey, id?: string): Promise<string[]> {
    const ids = await this.#table.redriveDead(pathOf(key), id);
    this.#wake(pathOf(key));
    return ids;
  }

  purgeDead(key: QueueKey, id?: string): Promise<number> {
    return this.#table.delete(pathOf(key), "dead", id);
  }

  async erase(key: QueueKey): Promise<void> {
    await this.#table.delete(pathOf(key), "all");
  }

  /** The messages of all queues. */
  total(): Promise<number> {
    return this.#table.total();
  }

  /** Readers take one at a time, so that no two get the same message. */
  async #take(
    queue: string,
    { inFlight }: Reading,
    most: number,
  ): Promise<{ due: StoredMessage[]; nextAt?: number }> {
    if (most === 0) return { due: [] };
    return this.#taking.run(queue, async () => {
      const first = await this.#table.first(queue, "live", most, inFlight);
      const now = Date.now();
      const due = first.filter(({ dueAt }) => dueAt <= now);
      for (const { number } of due) inFlight.add(number);
      return { due, nextAt: first.find(({ dueAt }) => dueAt > now)?.dueAt };
    });
  }

  async #deliver({ number, message }: StoredMessage, { handle, signal }: Reader): Promise<void> {
    if (signal.aborted) return;
    const settlement = await handle(message, signal);
    if (settlement === "released") return;
    // This gives up only when the reader stops. The message is then still stored, and is delivered again.
    await retryUntilAborted(() => this.#table.settle(number, settlement), signal).catch(() => {});
  }

  #wake(queue: string): void {
    for (const wake of this.#readings.get(queue)?.wakers ?? []) wake();
  }
}
