// How tenants share a number of slots, such as those for builds.
import { addAbortListener } from "node:events";

/**
 * A tenant may take a slot while more are free than it holds. Alone it gets half of them, and the last one is only
 * for a tenant that has none.
 */
export function mayTakeSlot(held: number, free: number): boolean {
  return held < free;
}

/** The waiting tenant that may start, if any may: the one that holds the fewest slots, and of those the first. */
export function nextInTurn(
  waiting: Iterable<string>,
  holders: readonly (string | undefined)[],
  slots: number,
): string | undefined {
  const heldBy = (tenant: string): number => holders.filter((holder) => holder === tenant).length;
  return [...waiting]
    .filter((tenant) => mayTakeSlot(heldBy(tenant), slots - holders.length))
    .sort((a, b) => heldBy(a) - heldBy(b))[0];
}

/** Those who wait, in order of arrival within each tenant. A tenant that is served goes behind the others. */
export class TenantQueues<T> {
  readonly #queues = new Map<string, Set<T>>();

  get tenants(): Iterable<string> {
    return this.#queues.keys();
  }

  get size(): number {
    return this.#queues.values().reduce((sum, queue) => sum + queue.size, 0);
  }

  firstOf(tenant: string): T | undefined {
    return this.#queues.get(tenant)?.values().next().value;
  }

  add(tenant: string, waiter: T): void {
    this.#queues.getOrInsertComputed(tenant, () => new Set()).add(waiter);
  }

  remove(tenant: string, waiter: T, { isServed = false } = {}): void {
    const queue = this.#queues.get(tenant);
    if (!queue?.delete(waiter)) return;
    if (isServed || queue.size === 0) this.#queues.delete(tenant);
    if (queue.size > 0) this.#queues.set(tenant, queue);
  }
}

export interface SlotRequest {
  /** Aborting ends the wait, with the signal's reason. */
  signal?: AbortSignal;
  /** Called if the work has to wait. The work starts only after this has ended. */
  onWait?(): Promise<unknown>;
}

/** Slots within one process. */
export class FairSlots {
  readonly #holders: string[] = [];
  readonly #waiting = new TenantQueues<() => void>();

  constructor(private readonly slots: number) {}

  async run<T>(tenant: string, work: () => Promise<T>, { signal, onWait }: SlotRequest = {}): Promise<T> {
    signal?.throwIfAborted();
    const turn = Promise.withResolvers<void>();
    let holdsSlot = false;
    const grant = (): void => {
      holdsSlot = true;
      turn.resolve();
    };
    this.#waiting.add(tenant, grant);
    this.#grant();
    try {
      using _ = signal && addAbortListener(signal, () => turn.resolve());
      if (!holdsSlot) await onWait?.();
      await turn.promise;
      signal?.throwIfAborted();
      return await work();
    } finally {
      this.#waiting.remove(tenant, grant);
      if (holdsSlot) this.#holders.splice(this.#holders.indexOf(tenant), 1);
      this.#grant();
    }
  }

  #grant(): void {
    for (;;) {
      const tenant = nextInTurn(this.#waiting.tenants, this.#holders, this.slots);
      const grant = tenant === undefined ? undefined : this.#waiting.firstOf(tenant);
      if (tenant === undefined || !grant) return;
      this.#waiting.remove(tenant, grant, { isServed: true });
      this.#holders.push(tenant);
      grant();
    }
  }
}
