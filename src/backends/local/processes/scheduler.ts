import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import type { FunctionSocket } from "#invocation/function-socket.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { FunctionPool, Instance, type Waiter } from "./function-pool.ts";
import type { Specialiser } from "./specialiser.ts";

const SCALE_INTERVAL_MS = 500;
/** The share of each process limit that MinScale may hold, so that other functions can always run. */
const PINNED_SHARE = 0.75;

/** Decides which process takes each call, and when processes start and end. A dormant Function costs nothing. */
export class ProcessScheduler {
  readonly #pools = new Map<string, FunctionPool>();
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
    const pool = this.#poolOf(fn);
    return (pool.waiters.size === 0 ? this.#claim(pool) : undefined) ?? this.#wait(pool, signal);
  }

  release(instance: Instance): void {
    instance.calls--;
    this.#afterUse(instance);
  }

  /** Keeps the instance while the socket is open. */
  holdFor(instance: Instance, socket: FunctionSocket): void {
    instance.sockets.add(socket);
    if (instance.isOutdated) instance.closeSockets();
    void socket.closed.then(() => {
      instance.sockets.delete(socket);
      this.#afterUse(instance);
    });
  }

  #afterUse(instance: Instance): void {
    instance.lastUsedAt = performance.now();
    if (instance.isRetired || instance.pool.policy.onceOnly) this.#retire(instance);
    this.#serveWaiters();
  }

  /** Sends no more calls to a failed instance, and lets those in flight finish. */
  drain(instance: Instance): void {
    if (!instance.isRetired) instance.pool.recordFailure(instance);
    instance.hasFailed = true;
    // Left open, they would be cut off from those that go to its successor.
    instance.closeSockets();
    this.#retire(instance);
    this.#serveWaiters();
  }

  /** Applies a new or changed Function. */
  update(fn: FissionFunction): void {
    const pool = this.#poolOf(fn);
    this.#renew(pool, fn);
    if (pool.isDormant) this.#pools.delete(formatKey(fn.metadata));
  }

  /** Replaces the processes of the Functions that depend on something that changed. */
  renewWhere(isAffected: (fn: FissionFunction) => boolean): void {
    for (const pool of this.#pools.values()) {
      if (isAffected(pool.fn)) this.#renew(pool, pool.fn);
    }
  }

  remove(key: ObjectKey): void {
    const pool = this.#pools.get(formatKey(key));
    if (!pool) return;
    this.#pools.delete(formatKey(key));
    for (const waiter of pool.waiters) waiter.reject(new Problem("not_found", "The Function was deleted."));
    this.#outdate(pool);
    this.#serveWaiters();
  }

  /** Resolves when the idle instances have shut down. The others are killed. */
  async stop(): Promise<void> {
    clearInterval(this.#scaleTimer);
    for (const pool of this.#queued) {
      for (const waiter of pool.waiters) waiter.reject(this.context.signal.reason);
    }
    for (const instance of this.#instances) {
      if (!instance.isIdle) this.#kill(instance);
      else this.#retire(instance);
    }
    await Promise.all([...this.#instances].map((instance) => instance.process?.exited));
  }

  #poolOf(fn: FissionFunction): FunctionPool {
    const id = formatKey(fn.metadata);
    const pool = this.#pools.get(id) ?? new FunctionPool(fn);
    this.#pools.set(id, pool);
    return pool;
  }

  #renew(pool: FunctionPool, fn: FissionFunction): void {
    pool.adopt(fn);
    this.#outdate(pool);
    this.#serveWaiters();
    this.#keepMinimum(pool);
  }

  #outdate(pool: FunctionPool): void {
    for (const instance of pool.instances) {
      instance.isOutdated = true;
      instance.closeSockets();
      this.#retire(instance);
    }
  }

  #retire(instance: Instance): void {
    instance.isRetired = true;
    instance.pool.instances.delete(instance);
    if (!instance.isIdle) return;
    if (instance.process && !instance.hasFailed) instance.stop();
    else this.#kill(instance);
  }

  #kill(instance: Instance): void {
    this.#instances.delete(instance);
    instance.kill();
  }

  #claim(pool: FunctionPool): Instance | undefined {
    const { maxProcesses, oversubscribes } = pool.policy;
    let instance = pool.withRoom();
    if (!instance && pool.instances.size < maxProcesses) instance = this.#grow(pool);
    if (!instance && oversubscribes) instance = pool.leastBusy();
    if (instance) instance.calls++;
    return instance;
  }

  #grow(pool: FunctionPool): Instance | undefined {
    if (!this.#makeRoomFor(pool)) return undefined;
    const instance = new Instance(pool, pool.fn, (fn, signal) => this.specialiser.start(fn, signal));
    pool.instances.add(instance);
    this.#instances.add(instance);
    instance.started
      .then((process) => process.exited)
      .catch((error) => {
        this.context.log.debug({ function: formatKey(pool.fn.metadata) }, messageOf(error));
      })
      .finally(() => this.drain(instance));
    return instance;
  }

  /** At a process limit, kills a process that is shutting down, or else the one that has been idle longest. */
  #makeRoomFor(pool: FunctionPool): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const all = [...this.#instances];
    const neighbours = all.filter((instance) => instance.pool.namespace === pool.namespace);
    const isNamespaceFull = neighbours.length >= processesPerNamespace;
    if (!isNamespaceFull && all.length < processes) return true;

    const candidates = isNamespaceFull ? neighbours : all;
    // Only a Function with no process may evict from a Function that has calls waiting.
    const [longestIdle] = [...new Set(candidates.map((instance) => instance.pool))]
      .filter((other) => other !== pool && (other.waiters.size === 0 || pool.instances.size === 0))
      .flatMap((other) => other.spare(other.policy.minProcesses))
      .sort((a, b) => a.lastUsedAt - b.lastUsedAt);
    const victim =
      candidates.find((instance) => instance.isStopping) ??
      longestIdle ??
      // WebSockets have no time limit, so they could otherwise keep a Function from ever starting.
      candidates.find((instance) => pool.instances.size === 0 && instance.calls === 0 && !instance.isIdle);
    if (!victim) return false;
    victim.closeSockets();
    this.#retire(victim);
    this.#kill(victim);
    return true;
  }

  #wait(pool: FunctionPool, signal?: AbortSignal): Promise<Instance> {
    const { promise, resolve, reject } = Promise.withResolvers<Instance>();
    const { timeoutMs } = pool.policy;
    const leave = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      pool.waiters.delete(waiter);
      if (pool.waiters.size === 0) this.#queued.delete(pool);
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
    pool.waiters.add(waiter);
    this.#queued.add(pool);
    return promise;
  }

  #serveWaiters(): void {
    if (this.#queued.size === 0) return;
    // Functions with the fewest processes go first, so that a busy one cannot starve the others.
    for (const pool of [...this.#queued].sort((a, b) => a.instances.size - b.instances.size)) {
      for (const waiter of pool.waiters) {
        const instance = this.#claim(pool);
        if (!instance) break;
        waiter.resolve(instance);
      }
    }
  }

  #scale(): void {
    for (const [id, pool] of this.#pools) {
      const { retainedProcesses, idleMs } = pool.policy;
      for (const instance of pool.spare(retainedProcesses)) {
        if (performance.now() - instance.lastUsedAt >= idleMs) this.#retire(instance);
      }
      this.#keepMinimum(pool);
      if (pool.isDormant) this.#pools.delete(id);
    }
  }

  #keepMinimum(pool: FunctionPool): void {
    if (this.context.signal.aborted || performance.now() < pool.restartAt) return;
    while (pool.instances.size < pool.policy.minProcesses && this.#mayPin(pool)) {
      if (!this.#grow(pool)) return;
    }
  }

  #mayPin({ namespace }: FunctionPool): boolean {
    const { processes, processesPerNamespace } = this.context.limits;
    const pinned = [...this.#instances].filter(
      ({ pool, isStopping }) => pool.policy.minProcesses > 0 && !isStopping,
    );
    const neighbours = pinned.filter(({ pool }) => pool.namespace === namespace);
    return (
      pinned.length + 1 <= processes * PINNED_SHARE &&
      neighbours.length + 1 <= processesPerNamespace * PINNED_SHARE
    );
  }
}
