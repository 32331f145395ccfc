import type { Environment, FissionFunction } from "#backends/fission/objects/kinds.ts";
import { probeRequestFor } from "#backends/fission/probe-request.ts";
import type { EngineContext } from "#backends/local/context.ts";
import type { WaitReason } from "#history/records.ts";
import type { FunctionSocket } from "#invocation/function-socket.ts";
import type { BackgroundWork } from "#invocation/invoker.ts";
import type { WaitingCall } from "#invocation/wait-queue.ts";
import type { Informer } from "#store/informer.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { BackgroundWatch } from "./background-work.ts";
import { FunctionPool, type PoolPorts } from "./function-pool.ts";
import { Instance } from "./instance.ts";
import { LoadedCandidates } from "./loaded-candidates.ts";
import { findRoom, inFairOrder, mayPin } from "./process-shares.ts";
import type { Specialiser } from "./specialiser.ts";

const SCALE_INTERVAL_MS = 500;

/** Ends the wait of a call whose Function has gone. */
export class FunctionDeleted extends Problem {}

export interface SchedulerOptions {
  environments: Informer<Environment>;
  onBackgroundWork?(work: BackgroundWork): void;
}

/** Decides which process takes each call, and when processes start and end. A dormant Function costs nothing. */
export class ProcessScheduler {
  readonly #pools = new Map<string, FunctionPool>();
  /** This set includes retired instances. */
  readonly #instances = new Set<Instance>();
  readonly #queued = new Set<FunctionPool>();
  readonly #candidates = new LoadedCandidates();
  readonly #scaleTimer = setInterval(() => this.#scale(), SCALE_INTERVAL_MS).unref();
  readonly #background = new BackgroundWatch({
    report: (work) => this.options.onBackgroundWork?.(work),
    stop: (instance) => this.drain(instance),
  });
  readonly #poolPorts: PoolPorts = {
    environmentOf: ({ metadata: { namespace }, spec }) =>
      this.options.environments.get({ namespace, name: spec.environment.name ?? "" }),
    onEmptyQueue: (pool) => this.#queued.delete(pool),
  };

  constructor(
    private readonly context: EngineContext,
    private readonly specialiser: Specialiser,
    private readonly options: SchedulerOptions,
  ) {}

  /** Reserves a slot in an instance, which may still be loading. The caller must release it. */
  acquire(fn: FissionFunction, call: WaitingCall): Instance | Promise<Instance> {
    this.context.signal.throwIfAborted();
    const pool = this.#poolOf(fn);
    const instance = pool.waiters.size === 0 ? this.#claim(pool) : undefined;
    if (instance) return instance;
    this.#queued.add(pool);
    return pool.waiters.wait(call, pool.policy.timeoutMs);
  }

  release(instance: Instance): void {
    instance.calls--;
    instance.responsiveness.noteActivity();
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

  /** Applies a change that needs no new processes. */
  adjust(fn: FissionFunction): void {
    this.#pools.get(formatKey(fn.metadata))?.adopt(fn);
    this.#serveWaiters();
  }

  /** Replaces the processes of the Functions that depend on something that changed. */
  renewWhere(isAffected: (fn: FissionFunction) => boolean): void {
    this.#candidates.stopWhere(isAffected);
    for (const pool of this.#pools.values()) {
      if (isAffected(pool.fn)) this.#renew(pool, pool.fn);
    }
  }

  remove(key: ObjectKey): void {
    const pool = this.#pools.get(formatKey(key));
    if (!pool) return;
    this.#pools.delete(formatKey(key));
    pool.waiters.rejectAll(new FunctionDeleted("not_found", say("function_deleted")));
    for (const instance of pool.instances) this.#candidates.keep(instance);
    this.#outdate(pool);
    this.#serveWaiters();
  }

  /** Resolves when the idle instances have shut down. The others are killed. */
  async stop(): Promise<void> {
    clearInterval(this.#scaleTimer);
    this.#candidates.stopWhere(() => true);
    for (const pool of this.#queued) pool.waiters.rejectAll(this.context.signal.reason);
    for (const instance of this.#instances) {
      if (!instance.isIdle) this.#kill(instance);
      else this.#retire(instance);
    }
    await Promise.all([...this.#instances].map((instance) => instance.process?.exited));
  }

  #poolOf(fn: FissionFunction): FunctionPool {
    const id = formatKey(fn.metadata);
    const pool = this.#pools.get(id) ?? new FunctionPool(fn, this.#poolPorts);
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
    this.#background.end(instance);
    instance.pool.instances.delete(instance);
    if (!instance.isIdle) return;
    if (instance.process && !instance.hasFailed) instance.stop();
    else this.#kill(instance);
  }

  #kill(instance: Instance): void {
    this.#instances.delete(instance);
    this.#candidates.forget(instance);
    instance.kill();
  }

  #evict(instance: Instance): void {
    instance.closeSockets();
    this.#retire(instance);
    this.#kill(instance);
  }

  /** If there is no slot, it notes why in the pool's queue. */
  #claim(pool: FunctionPool): Instance | undefined {
    const choice = pool.choose();
    if (choice === "checking") return undefined;
    const instance = typeof choice === "string" ? this.#findMore(pool, choice) : choice;
    if (instance) instance.calls++;
    return instance;
  }

  #findMore(pool: FunctionPool, lack: WaitReason): Instance | undefined {
    const { maxProcesses, oversubscribes } = pool.policy;
    const mayGrow = pool.instances.size < maxProcesses;
    const instance =
      (mayGrow ? this.#grow(pool) : undefined) ?? (oversubscribes ? pool.leastBusy() : undefined);
    if (!instance) pool.waiters.reason = mayGrow ? "machine" : lack;
    return instance;
  }

  #grow(pool: FunctionPool): Instance | undefined {
    const room = findRoom(pool, [...this.#instances], this.context.limits);
    if (!room) return undefined;
    const candidate = this.#candidates.take(pool.fn);
    const loaded = candidate?.process;
    if (candidate) this.#instances.delete(candidate);
    else if (room.victim) this.#evict(room.victim);
    const instance = new Instance(pool, pool.fn, {
      start: async (fn, signal) =>
        loaded ? this.specialiser.takeOver(loaded, fn, signal) : this.specialiser.start(fn, signal),
      probeRequestFor: (fn) => probeRequestFor(this.context.store, fn),
      onChange: () => this.#serveWaiters(),
    });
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

  #serveWaiters(): void {
    if (this.#queued.size === 0) return;
    for (const pool of inFairOrder(this.#queued, this.#instances))
      pool.waiters.serve(() => this.#claim(pool));
  }

  #scale(): void {
    void this.#background.sample(this.#instances);
    for (const [id, pool] of this.#pools) {
      const { retainedProcesses, idleMs, timeoutMs } = pool.policy;
      for (const instance of pool.stuck()) {
        const failure = say("blocked_too_long", { seconds: timeoutMs / 1000 });
        this.#background.end(instance, failure);
        this.drain(instance);
      }
      for (const instance of pool.spare(retainedProcesses)) {
        if (performance.now() - instance.lastUsedAt >= idleMs) this.#retire(instance);
      }
      this.#keepMinimum(pool);
      if (pool.isDormant) this.#pools.delete(id);
    }
  }

  #keepMinimum(pool: FunctionPool): void {
    if (this.context.signal.aborted || performance.now() < pool.restartAt) return;
    while (
      pool.instances.size < pool.policy.minProcesses &&
      mayPin(pool, [...this.#instances], this.context.limits)
    ) {
      if (!this.#grow(pool)) return;
    }
  }
}
