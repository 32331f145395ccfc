import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { Fleet, Instance, type Waiter } from "./function-pool.ts";
import type { Specialiser } from "./specialiser.ts";

const UPKEEP_MS = 500;
/** The share of each process limit that MinScale may hold, so that other functions can always run. */
const PINNED_SHARE = 0.75;

/** Decides which process takes each call, and when processes start and end. A dormant Function costs nothing. */
export class Scheduler {
  readonly #fleets = new Map<string, Fleet>();
  /** Retired ones included. */
  readonly #instances = new Set<Instance>();
  readonly #queued = new Set<Fleet>();
  readonly #upkeep = setInterval(() => this.#keepUp(), UPKEEP_MS).unref();

  constructor(
    private readonly context: EngineContext,
    private readonly specialiser: Specialiser,
  ) {}

  /** A place in an instance, which may still be loading. It must be released. */
  acquire(fn: FissionFunction, signal?: AbortSignal): Instance | Promise<Instance> {
    this.context.signal.throwIfAborted();
    const fleet = this.#fleetOf(fn);
    return (fleet.waiters.size === 0 ? this.#claim(fleet) : undefined) ?? this.#wait(fleet, signal);
  }

  release(instance: Instance): void {
    instance.calls--;
    instance.lastUsedAt = performance.now();
    if (instance.isRetired || instance.fleet.policy.onceOnly) this.#retire(instance);
    this.#serveWaiters();
  }

  /** Sends no more calls to an instance that cannot be trusted, and lets those in flight finish. */
  distrust(instance: Instance): void {
    if (!instance.isRetired) instance.fleet.recordFailure(instance);
    instance.isDistrusted = true;
    this.#retire(instance);
    this.#serveWaiters();
  }

  /** Follows a Function that is new or changed. */
  update(fn: FissionFunction): void {
    const fleet = this.#fleetOf(fn);
    this.#renew(fleet, fn);
    if (fleet.isDormant) this.#fleets.delete(formatKey(fn.metadata));
  }

  /** Replaces the processes of the Functions that depend on something that changed. */
  renewWhere(isAffected: (fn: FissionFunction) => boolean): void {
    for (const fleet of this.#fleets.values()) {
      if (isAffected(fleet.fn)) this.#renew(fleet, fleet.fn);
    }
  }

  remove(key: ObjectKey): void {
    const fleet = this.#fleets.get(formatKey(key));
    if (!fleet) return;
    this.#fleets.delete(formatKey(key));
    for (const waiter of fleet.waiters) waiter.reject(new Problem("not_found", "The Function was deleted."));
    this.#outdate(fleet);
    this.#serveWaiters();
  }

  /** Resolves when the idle instances have shut down. The others are killed. */
  async stop(): Promise<void> {
    clearInterval(this.#upkeep);
    for (const fleet of this.#queued) {
      for (const waiter of fleet.waiters) waiter.reject(this.context.signal.reason);
    }
    for (const instance of this.#instances) {
      if (instance.calls > 0) this.#kill(instance);
      else this.#retire(instance);
    }
    await Promise.all([...this.#instances].map((instance) => instance.process?.exited));
  }

  #fleetOf(fn: FissionFunction): Fleet {
    const id = formatKey(fn.metadata);
    const fleet = this.#fleets.get(id) ?? new Fleet(fn);
    this.#fleets.set(id, fleet);
    return fleet;
  }

  #renew(fleet: Fleet, fn: FissionFunction): void {
    fleet.adopt(fn);
    this.#outdate(fleet);
    this.#serveWaiters();
    this.#keepMinimum(fleet);
  }

  #outdate(fleet: Fleet): void {
    for (const instance of fleet.instances) {
      instance.isOutdated = true;
      this.#retire(instance);
    }
  }

  #retire(instance: Instance): void {
    instance.isRetired = true;
    instance.fleet.instances.delete(instance);
    if (instance.calls > 0) return;
    if (instance.process && !instance.isDistrusted) instance.stop();
    else this.#kill(instance);
  }

  #kill(instance: Instance): void {
    this.#instances.delete(instance);
    instance.kill();
  }

  #claim(fleet: Fleet): Instance | undefined {
    const { maxProcesses, overflows } = fleet.policy;
    let instance = fleet.withRoom();
    if (!instance && fleet.instances.size < maxProcesses) instance = this.#grow(fleet);
    if (!instance && overflows) instance = fleet.leastBusy();
    if (instance) instance.calls++;
    return instance;
  }

  #grow(fleet: Fleet): Instance | undefined {
    if (!this.#makeRoomFor(fleet)) return undefined;
    const instance = new Instance(fleet, fleet.fn, (fn, signal) => this.specialiser.start(fn, signal));
    fleet.instances.add(instance);
    this.#instances.add(instance);
    instance.started
      .then((process) => process.exited)
      .catch((error) => {
        this.context.log.debug({ function: formatKey(fleet.fn.metadata) }, messageOf(error));
      })
      .finally(() => this.distrust(instance));
    return instance;
  }

  /** If a limit calls for it, kills a process that is shutting down, or else the one that has been idle longest. */
  #makeRoomFor(fleet: Fleet): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const all = [...this.#instances];
    const neighbours = all.filter((instance) => instance.fleet.namespace === fleet.namespace);
    const isNamespaceFull = neighbours.length >= processesPerNamespace;
    if (!isNamespaceFull && all.length < processes) return true;

    const candidates = isNamespaceFull ? neighbours : all;
    // Only a Function that has no process at all may take one that has callers waiting.
    const [longestIdle] = [...new Set(candidates.map((instance) => instance.fleet))]
      .filter((other) => other !== fleet && (other.waiters.size === 0 || fleet.instances.size === 0))
      .flatMap((other) => other.spare(other.policy.minProcesses))
      .sort((a, b) => a.lastUsedAt - b.lastUsedAt);
    const victim = candidates.find((instance) => instance.isStopping) ?? longestIdle;
    if (!victim) return false;
    this.#retire(victim);
    this.#kill(victim);
    return true;
  }

  #wait(fleet: Fleet, signal?: AbortSignal): Promise<Instance> {
    const { promise, resolve, reject } = Promise.withResolvers<Instance>();
    const { timeoutMs } = fleet.policy;
    const leave = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      fleet.waiters.delete(waiter);
      if (fleet.waiters.size === 0) this.#queued.delete(fleet);
    };
    const waiter: Waiter = {
      resolve: (instance) => {
        leave();
        resolve(instance);
      },
      reject: (reason) => {
        leave();
        reject(reason);
      },
    };
    const abort = (): void => waiter.reject(signal?.reason);
    const timer = setTimeout(() => {
      const message = `No process came free within ${timeoutMs / 1000} s: the function's concurrency or the machine's process limit is reached.`;
      waiter.reject(new Problem("limit_reached", message));
    }, timeoutMs);
    signal?.addEventListener("abort", abort);
    fleet.waiters.add(waiter);
    this.#queued.add(fleet);
    return promise;
  }

  #serveWaiters(): void {
    if (this.#queued.size === 0) return;
    // Those with the fewest processes go first, or a busy Function would keep the machine to itself.
    for (const fleet of [...this.#queued].sort((a, b) => a.instances.size - b.instances.size)) {
      for (const waiter of fleet.waiters) {
        const instance = this.#claim(fleet);
        if (!instance) break;
        waiter.resolve(instance);
      }
    }
  }

  #keepUp(): void {
    for (const [id, fleet] of this.#fleets) {
      const { retainedProcesses, idleMs } = fleet.policy;
      for (const instance of fleet.spare(retainedProcesses)) {
        if (performance.now() - instance.lastUsedAt >= idleMs) this.#retire(instance);
      }
      this.#keepMinimum(fleet);
      if (fleet.isDormant) this.#fleets.delete(id);
    }
  }

  #keepMinimum(fleet: Fleet): void {
    if (this.context.signal.aborted || performance.now() < fleet.restartAt) return;
    while (fleet.instances.size < fleet.policy.minProcesses && this.#mayPin(fleet)) {
      if (!this.#grow(fleet)) return;
    }
  }

  #mayPin({ namespace }: Fleet): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const pinned = [...this.#instances].filter(
      ({ fleet, isStopping }) => fleet.policy.minProcesses > 0 && !isStopping,
    );
    const neighbours = pinned.filter(({ fleet }) => fleet.namespace === namespace);
    return (
      pinned.length + 1 <= processes * PINNED_SHARE &&
      neighbours.length + 1 <= processesPerNamespace * PINNED_SHARE
    );
  }
}
