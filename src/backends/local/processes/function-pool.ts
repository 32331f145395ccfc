import type { Environment, FissionFunction } from "#backends/fission/objects/kinds.ts";
import { chooseInstance } from "#invocation/responsiveness.ts";
import { WaitQueue } from "#invocation/wait-queue.ts";
import { backoff } from "#support/async.ts";
import type { Instance } from "./instance.ts";
import { OwnConnections } from "./own-connections.ts";
import { type Policy, policyOf } from "./policy.ts";

export interface PoolPorts {
  environmentOf(fn: FissionFunction): Environment | undefined;
  onEmptyQueue(pool: FunctionPool): void;
}

/** A process that lives this long resets the failure count. */
const STEADY_MS = 30_000;

/** The instances of one Function that still take calls, and the calls that are waiting for one. */
export class FunctionPool {
  readonly instances = new Set<Instance>();
  readonly #connections = new OwnConnections(this.instances);
  readonly waiters = new WaitQueue<Instance>({
    isOwn: ({ peer }) => this.#connections.includes(peer),
    onEmpty: () => this.ports.onEmptyQueue(this),
  });
  policy: Policy;
  /** Until this time, instances start only on demand. */
  restartAt = 0;
  #failures = 0;

  constructor(
    public fn: FissionFunction,
    private readonly ports: PoolPorts,
  ) {
    this.policy = policyOf(fn, ports.environmentOf(fn));
  }

  get namespace(): string {
    return this.fn.metadata.namespace;
  }

  get isDormant(): boolean {
    return this.instances.size === 0 && this.waiters.size === 0 && this.policy.minProcesses === 0;
  }

  adopt(fn: FissionFunction): void {
    this.fn = fn;
    this.policy = policyOf(fn, this.ports.environmentOf(fn));
    this.#failures = 0;
    this.restartAt = 0;
  }

  recordFailure(instance: Instance): void {
    const now = performance.now();
    const wasSteady = instance.process !== undefined && now - instance.startedAt > STEADY_MS;
    this.#failures = wasSteady ? 1 : this.#failures + 1;
    this.restartAt = now + backoff(this.#failures, 250, 60_000);
  }

  /** The instance for the next call, or why there is none. One that is still loading is the last choice. */
  choose(): Instance | "checking" | "blocked" | "full" {
    const { callsPerProcess: concurrency, maxProcesses: maxScale, avoidsBlocked } = this.policy;
    if (!avoidsBlocked) return this.#withRoom() ?? "full";
    const choice = chooseInstance(this.#loaded(), { concurrency, maxScale });
    if (choice !== "blocked" && choice !== "full") return choice;
    return this.instances.values().find(({ process, calls }) => !process && calls < concurrency) ?? choice;
  }

  *#loaded(): Iterable<Instance> {
    for (const instance of this.instances) if (instance.process) yield instance;
  }

  /** poolmgr fills its oldest processes first, so that the rest go idle. newdeploy spreads its calls. */
  #withRoom(): Instance | undefined {
    const { callsPerProcess, oversubscribes } = this.policy;
    let best: Instance | undefined;
    for (const instance of this.instances) {
      if (instance.calls >= callsPerProcess) continue;
      if (instance.process && !oversubscribes) return instance;
      if (!best || isBetter(instance, best)) best = instance;
    }
    return best;
  }

  leastBusy(): Instance | undefined {
    return [...this.instances].sort((a, b) => a.calls - b.calls)[0];
  }

  /**
   * The instances that have been blocked for a whole timeout, while calls wait. They get no call whose timeout would
   * end them, and one that is always on would otherwise stay for good.
   */
  stuck(): Instance[] {
    if (this.waiters.size === 0) return [];
    return [...this.instances].filter(
      ({ calls, responsiveness }) => calls === 0 && responsiveness.blockedMs >= this.policy.timeoutMs,
    );
  }

  /** Returns the idle instances beyond the `kept` that must stay, longest idle first. */
  spare(kept: number): Instance[] {
    return [...this.instances]
      .filter((instance) => instance.isIdle)
      .sort((a, b) => a.lastUsedAt - b.lastUsedAt)
      .slice(0, Math.max(this.instances.size - kept, 0));
  }
}

function isBetter(instance: Instance, other: Instance): boolean {
  if (Boolean(instance.process) !== Boolean(other.process)) return Boolean(instance.process);
  return instance.calls < other.calls;
}
