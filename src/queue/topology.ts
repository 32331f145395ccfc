// A tenant's queue is several in the broker: one for waiting messages, one per retry delay, and one for dead letters.
import type { Channel } from "amqplib";
import { isDnsLabel, isQueueName, QUEUE_NAME_RULE } from "#support/names.ts";
import { Problem } from "#support/problem.ts";

export interface QueueKey {
  namespace: string;
  name: string;
}

/** Messages in flight are not counted. */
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

/** The delays are part of the broker's queue names, so removing one would strand its messages. */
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

/** Creates any missing queues and returns their counts, which AMQP reports on declaration. */
export async function declare(channel: Channel, topology: Topology): Promise<Counts & { consumers: number }> {
  // The type is explicit, because a quorum queue drops a message that has been requeued too often.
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
