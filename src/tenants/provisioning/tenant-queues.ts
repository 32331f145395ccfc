import { isStoredQueueName, type QueueKey } from "#queue/names.ts";
import type { QueueRegistry } from "#queue/queues.ts";
import { annotations } from "#store/labels.ts";
import type { ApiObject } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { isQueueName } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { isLeaving } from "./tenant-record.ts";
import type { TenantRepository } from "./tenant-repository.ts";

/** Records a tenant's queues on its Namespace, so that they can be counted, and deleted with the tenant. */
export class TenantQueues implements QueueRegistry {
  constructor(
    private readonly repository: TenantRepository,
    private readonly lock: Lock,
  ) {}

  namesIn(namespace: string): string[] {
    const known = this.repository.known(namespace);
    return known && !isLeaving(known) ? queueNamesOn(known) : [];
  }

  async add({ namespace, name }: QueueKey, most: number): Promise<void> {
    if (this.namesIn(namespace).includes(name)) return;
    await this.lock.run(namespace, async () => {
      const stored = await this.repository.readExisting(namespace);
      if (isLeaving(stored))
        throw new Problem("unavailable", coded("namespace_being_deleted", { namespace }));
      const names = queueNamesOn(stored);
      if (names.includes(name)) return;
      // The queues of async calls are limited by the number of functions.
      if (isQueueName(name) && names.filter(isQueueName).length >= most)
        throw new Problem("limit_reached", coded("queue_limit_reached", { limit: most }));
      await this.#write(namespace, [...names, name].sort());
    });
  }

  remove({ namespace, name }: QueueKey, erase: () => Promise<void>): Promise<void> {
    return this.lock.run(namespace, async () => {
      await erase();
      const names = queueNamesOn(await this.repository.readExisting(namespace));
      const others = names.filter((other) => other !== name);
      await this.#write(namespace, others);
    });
  }

  async #write(namespace: string, names: string[]): Promise<void> {
    await this.repository.annotate(namespace, { [annotations.queues]: names.join() || undefined });
  }
}

export function queueNamesOn({ metadata }: ApiObject): string[] {
  return (metadata.annotations?.[annotations.queues] ?? "").split(",").filter(isStoredQueueName);
}
