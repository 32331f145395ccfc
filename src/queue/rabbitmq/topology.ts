// A tenant's queue is several in the broker: one for waiting messages, one per retry delay, and one for dead letters.
import { RETRY_DELAYS_SEC } from "#queue/message.ts";
import { pathOf, type QueueKey } from "#queue/names.ts";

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

/**
 * RabbitMQ 4 drops a message after 20 deliveries unless it is given a limit, and only with a limit does RabbitMQ 3 put
 * a message that is released back at the front. This one is never reached.
 */
export const QUORUM_ARGUMENTS = { "x-queue-type": "quorum", "x-delivery-limit": 2 ** 31 - 1 };

export function topologyOf(key: QueueKey): Topology {
  const waiting = `sless/${pathOf(key)}`;
  return {
    waiting,
    retries: RETRY_DELAYS_SEC.map((sec) => retryQueueOf(waiting, sec)),
    dead: `${waiting}/dead`,
  };
}

export function retryQueueOf(waiting: string, delaySec: number): RetryQueue {
  return { queue: `${waiting}/retry-${delaySec}s`, delayMs: delaySec * 1000 };
}

export function queuesIn({ waiting, retries, dead }: Topology): string[] {
  return [waiting, dead, ...retries.map(({ queue }) => queue)];
}
