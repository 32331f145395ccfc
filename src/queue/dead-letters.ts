// What a tenant can do with the messages that have used up their retries.
import type { Channel, GetMessage } from "amqplib";
import type { Broker } from "./broker.ts";
import { type Message, messageIn } from "./message.ts";
import { declare, type QueueKey } from "./topology.ts";

const BATCH = 100;

/** Returns the oldest dead letters without removing them. */
export function readDead(broker: Broker, key: QueueKey, most: number): Promise<Message[]> {
  return broker.withExisting(key, async (channel, topology) => {
    await declare(channel, topology);
    return (await take(channel, topology.dead, most)).map(messageIn);
  });
}

/** Requeues the dead letters with their retries reset, and returns the count. Each is requeued only once. */
export function redriveDead(broker: Broker, key: QueueKey): Promise<number> {
  return broker.withExisting(key, async (channel, topology) => {
    const { dead } = await declare(channel, topology);
    const requeue = async (stored: GetMessage): Promise<void> => {
      await broker.move(key, topology.waiting, { ...messageIn(stored), failures: 0, failure: undefined });
      channel.ack(stored);
    };
    let moved = 0;
    while (moved < dead) {
      const batch = await take(channel, topology.dead, Math.min(BATCH, dead - moved));
      if (batch.length === 0) break;
      await Promise.all(batch.map(requeue));
      moved += batch.length;
    }
    return moved;
  });
}

/** Returns the number of messages deleted. */
export function purgeDead(broker: Broker, key: QueueKey): Promise<number> {
  return broker.withExisting(key, async (channel, topology) => {
    await declare(channel, topology);
    return (await channel.purgeQueue(topology.dead)).messageCount;
  });
}

async function take(channel: Channel, queue: string, most: number): Promise<GetMessage[]> {
  const taken: GetMessage[] = [];
  while (taken.length < most) {
    const stored = await channel.get(queue);
    if (!stored) break;
    taken.push(stored);
  }
  return taken;
}
