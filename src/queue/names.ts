import { coded } from "#support/messages/index.ts";
import { isDnsLabel, isQueueName } from "#support/names.ts";
import { Problem } from "#support/problem.ts";

export interface QueueKey {
  namespace: string;
  name: string;
}

/** A tenant's own names have no colon, so none of them can take this. */
const ASYNC_PREFIX = "async:";

/** The queue that holds a function's async calls. */
export function asyncQueueOf({ namespace, name }: QueueKey): QueueKey {
  return { namespace, name: ASYNC_PREFIX + name };
}

/** The inverse of `asyncQueueOf`. It is undefined for a queue that a tenant has named. */
export function functionOfQueue(queue: string): string | undefined {
  const name = queue.startsWith(ASYNC_PREFIX) ? queue.slice(ASYNC_PREFIX.length) : "";
  return isDnsLabel(name) ? name : undefined;
}

export function isStoredQueueName(name: string): boolean {
  return isQueueName(name) || functionOfQueue(name) !== undefined;
}

export function invalidQueueName(): Problem {
  return new Problem("invalid", coded("queue_name_invalid"));
}

/** Neither a namespace nor a name can hold a slash, so no key reaches the queues of another. */
export function pathOf({ namespace, name }: QueueKey): string {
  if (!isDnsLabel(namespace)) throw new Problem("invalid", coded("queue_without_namespace"));
  if (!isStoredQueueName(name)) throw invalidQueueName();
  return `${namespace}/${name}`;
}
