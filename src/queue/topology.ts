// What a tenant's queue is in the broker: one queue of waiting messages, one for each retry delay, and one of the dead.
import type { Channel } from "amqplib";
import { isDnsLabel, isQueueName, QUEUE_NAME_RULE } from "#support/names.ts";
import { Problem } from "#support/problem.ts";

export interface QueueKey {
  namespace: string;
  name: string;
}

/** Messages that a function is working on are in none of these. */
export interface Counts {
  waiting: number;
  retrying: number;
  dead: number;
}

/** All the messages of one queue wait equally long, so the first is always the next that is due. */
export interface RetryQueue {
  queue: string;
  delayMs: number;
}

export interface Topology {
  waiting: string;
  retries: RetryQueue[];
  dead: string;
}

/** Part of the names in the broker: messages would be stranded behind a delay that is taken out. */
const RETRY_DELAYS_SEC = [1, 4, 15, 60, 300];

/** Neither a namespace nor a name can hold a slash, so no key reaches the queues of another. */
export function topologyOf({ namespace, name }: QueueKey): Topology {
  if (!isDnsLabel(namespace)) throw new Problem("invalid", "A queue must be in a namespace.");
  if (!isQueueName(name)) throw new Problem("invalid", `A queue's name must be ${QUEUE_NAME_RULE}.`);
  const waiting = `sless/${namespace}/${name}`;
  return {
    waiting,
    retries: RETRY_DELAYS_SEC.map((sec) => ({ queue: `${waiting}/retry-${sec}s`, delayMs: sec * 1000 })),
    dead: `${waiting}/dead`,
  };
}

export function queuesIn({ waiting, retries, dead }: Topology): string[] {
  return [waiting, ...retries.map(({ queue }) => queue), dead];
}

/** Makes whatever is missing, which is also how AMQP counts. */
export async function declare(channel: Channel, topology: Topology): Promise<Counts & { consumers: number }> {
  // Not the broker's default type: a quorum queue drops a message that has been put back too often.
  const assert = (queue: string): ReturnType<Channel["assertQueue"]> =>
    channel.assertQueue(queue, { durable: true, arguments: { "x-queue-type": "classic" } });
  const [waiting, dead, ...retries] = await Promise.all([
    assert(topology.waiting),
    assert(topology.dead),
    ...topology.retries.map(({ queue }) => assert(queue)),
  ]);
  return {
    waiting: waiting.messageCount,
    retrying: retries.reduce((sum, { messageCount }) => sum + messageCount, 0),
    dead: dead.messageCount,
    consumers: waiting.consumerCount,
  };
}
