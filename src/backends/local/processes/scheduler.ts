import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { FunctionPool, Instance, type Waiter } from "./function-pool.ts";
import type { Specialiser } from "./specialiser.ts";

const SCALE_INTERVAL_MS = 500;
/** The share of each process limit that MinScale may hold, so that other functions can always run. */
const PINNED_SHARE = 0.75;

/** Decides which process takes each call, and when processes start and end. A dormant Function costs nothing. */
export class Scheduler {
  readonly #functionPools = new Map<string, FunctionPool>();
  /** This set includes retired instances. */
  readonly #instances = new Set<Instance>();
  readonly #queued = new Set<FunctionPool>();
  readonly #scaleTimer = setInterval(() => this.#scale(), SCALE_INTERVAL_MS).unref();

  constructor(
    private readonly context: EngineContext,
    private readonly specialiser: Specialiser,
  ) {}

  /** Reserves a slot in an instance, which may still be loading. The caller must release it. */
  acquire(fn: FissionFunction, signal?: AbortSignal): Instance | Promise<Instance> {
    this.context.signal.throwIfAborted();
    const functionPool = this.#poolOf(fn);
    return (
      (functionPool.waiters.size === 0 ? this.#claim(functionPool) : undefined) ??
      this.#wait(functionPool, signal)
    );
  }

  release(instance: Instance): void {
    instance.calls--;
    instance.lastUsedAt = performance.now();
    if (instance.isRetired || instance.functionPool.policy.onceOnly) this.#retire(instance);
    this.#serveWaiters();
  }

  /** Sends no more calls to a failed instance, and lets those in flight finish. */
  drain(instance: Instance): void {
    if (!instance.isRetired) instance.functionPool.recordFailure(instance);
    instance.hasFailed = true;
    this.#retire(instance);
    this.#serveWaiters();
  }

  /** Applies a new or changed Function. */
  update(fn: FissionFunction): void {
    const functionPool = this.#poolOf(fn);
    this.#renew(functionPool, fn);
    if (functionPool.isDormant) this.#functionPools.delete(formatKey(fn.metadata));
  }

  /** Replaces the processes of the Functions that depend on something that changed. */
  renewWhere(isAffected: (fn: FissionFunction) => boolean): void {
    for (const functionPool of this.#functionPools.values()) {
      if (isAffected(functionPool.fn)) this.#renew(functionPool, functionPool.fn);
    }
  }

  remove(key: ObjectKey): void {
    const functionPool = this.#functionPools.get(formatKey(key));
    if (!functionPool) return;
    this.#functionPools.delete(formatKey(key));
    for (const waiter of functionPool.waiters)
      waiter.reject(new Problem("not_found", "The Function was deleted."));
    this.#outdate(functionPool);
    this.#serveWaiters();
  }

  /** Resolves when the idle instances have shut down. The others are killed. */
  async stop(): Promise<void> {
    clearInterval(this.#scaleTimer);
    for (const functionPool of this.#queued) {
      for (const waiter of functionPool.waiters) waiter.reject(this.context.signal.reason);
    }
    for (const instance of this.#instances) {
      if (instance.calls > 0) this.#kill(instance);
      else this.#retire(instance);
    }
    await Promise.all([...this.#instances].map((instance) => instance.process?.exited));
  }

  #poolOf(fn: FissionFunction): FunctionPool {
    const id = formatKey(fn.metadata);
    const functionPool = this.#functionPools.get(id) ?? new FunctionPool(fn);
    this.#functionPools.set(id, functionPool);
    return functionPool;
  }

  #renew(functionPool: FunctionPool, fn: FissionFunction): void {
    functionPool.adopt(fn);
    this.#outdate(functionPool);
    this.#serveWaiters();
    this.#keepMinimum(functionPool);
  }

  #outdate(functionPool: FunctionPool): void {
    for (const instance of functionPool.instances) {
      instance.isOutdated = true;
      this.#retire(instance);
    }
  }

  #retire(instance: Instance): void {
    instance.isRetired = true;
    instance.functionPool.instances.delete(instance);
    if (instance.calls > 0) return;
    if (instance.process && !instance.hasFailed) instance.stop();
    else this.#kill(instance);
  }

  #kill(instance: Instance): void {
    this.#instances.delete(instance);
    instance.kill();
  }

  #claim(functionPool: FunctionPool): Instance | undefined {
    const { maxProcesses, oversubscribes } = functionPool.policy;
    let instance = functionPool.withRoom();
    if (!instance && functionPool.instances.size < maxProcesses) instance = this.#grow(functionPool);
    if (!instance && oversubscribes) instance = functionPool.leastBusy();
    if (instance) instance.calls++;
    return instance;
  }

  #grow(functionPool: FunctionPool): Instance | undefined {
    if (!this.#makeRoomFor(functionPool)) return undefined;
    const instance = new Instance(functionPool, functionPool.fn, (fn, signal) =>
      this.specialiser.start(fn, signal),
    );
    functionPool.instances.add(instance);
    this.#instances.add(instance);
    instance.started
      .then((process) => process.exited)
      .catch((error) => {
        this.context.log.debug({ function: formatKey(functionPool.fn.metadata) }, messageOf(error));
      })
      .finally(() => this.drain(instance));
    return instance;
  }

  /** At a process limit, kills a process that is shutting down, or else the one that has been idle longest. */
  #makeRoomFor(functionPool: FunctionPool): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const all = [...this.#instances];
    const neighbours = all.filter((instance) => instance.functionPool.namespace === functionPool.namespace);
    const isNamespaceFull = neighbours.length >= processesPerNamespace;
    if (!isNamespaceFull && all.length < processes) return true;

    const candidates = isNamespaceFull ? neighbours : all;
    // Only a Function with no process may evict from a Function that has calls waiting.
    const [longestIdle] = [...new Set(candidates.map((instance) => instance.functionPool))]
      .filter(
        (other) => other !== functionPool && (other.waiters.size === 0 || functionPool.instances.size === 0),
      )
      .flatMap((other) => other.spare(other.policy.minProcesses))
      .sort((a, b) => a.lastUsedAt - b.lastUsedAt);
    const victim = candidates.find((instance) => instance.isStopping) ?? longestIdle;
    if (!victim) return false;
    this.#retire(victim);
    this.#kill(victim);
    return true;
  }

  #wait(functionPool: FunctionPool, signal?: AbortSignal): Promise<Instance> {
    const { promise, resolve, reject } = Promise.withResolvers<Instance>();
    const { timeoutMs } = functionPool.policy;
    const leave = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      functionPool.waiters.delete(waiter);
      if (functionPool.waiters.size === 0) this.#queued.delete(functionPool);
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
    functionPool.waiters.add(waiter);
    this.#queued.add(functionPool);
    return promise;
  }

  #serveWaiters(): void {
    if (this.#queued.size === 0) return;
    // Functions with the fewest processes go first, so that a busy one cannot starve the others.
    for (const functionPool of [...this.#queued].sort((a, b) => a.instances.size - b.instances.size)) {
      for (const waiter of functionPool.waiters) {
        const instance = this.#claim(functionPool);
        if (!instance) break;
        waiter.resolve(instance);
      }
    }
  }

  #scale(): void {
    for (const [id, functionPool] of this.#functionPools) {
      const { retainedProcesses, idleMs } = functionPool.policy;
      for (const instance of functionPool.spare(retainedProcesses)) {
        if (performance.now() - instance.lastUsedAt >= idleMs) this.#retire(instance);
      }
      this.#keepMinimum(functionPool);
      if (functionPool.isDormant) this.#functionPools.delete(id);
    }
  }

  #keepMinimum(functionPool: FunctionPool): void {
    if (this.context.signal.aborted || performance.now() < functionPool.restartAt) return;
    while (functionPool.instances.size < functionPool.policy.minProcesses && this.#mayPin(functionPool)) {
      if (!this.#grow(functionPool)) return;
    }
  }

  #mayPin({ namespace }: FunctionPool): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const pinned = [...this.#instances].filter(
      ({ functionPool, isStopping }) => functionPool.policy.minProcesses > 0 && !isStopping,
    );
    const neighbours = pinned.filter(({ functionPool }) => functionPool.namespace === namespace);
    return (
      pinned.length + 1 <= processes * PINNED_SHARE &&
      neighbours.length + 1 <= processesPerNamespace * PINNED_SHARE
    );
  }
}
