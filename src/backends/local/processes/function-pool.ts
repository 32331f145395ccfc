import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import { type FunctionSocket, REPLACED } from "#invocation/function-socket.ts";
import { backoff } from "#support/async.ts";
import { type Policy, policyOf } from "./policy.ts";
import type { RuntimeProcess } from "./runtime-process.ts";

/** A process that serves, or is loading, one version of a Function. */
export class Instance {
  readonly #killed = new AbortController();
  readonly started: Promise<RuntimeProcess>;
  readonly startedAt = performance.now();
  /** Set once the code has loaded. */
  process?: RuntimeProcess;
  calls = 0;
  /** These take no slot, but keep the instance from being idle. */
  readonly sockets = new Set<FunctionSocket>();
  lastUsedAt = performance.now();
  /** A retired instance takes no more calls, and ends after its last one. */
  isRetired = false;
  /** It was retired because the Function, or something that it uses, changed. */
  isOutdated = false;
  /** A failed instance is killed without a graceful shutdown. */
  hasFailed = false;
  /** Its code has been told to shut down. */
  isStopping = false;

  constructor(
    readonly pool: FunctionPool,
    readonly fn: FissionFunction,
    start: (fn: FissionFunction, signal: AbortSignal) => Promise<RuntimeProcess>,
  ) {
    this.started = start(fn, this.#killed.signal).then((process) => {
      process.client.fixHeaders(routerHeadersOf(fn));
      this.process = process;
      return process;
    });
  }

  get isIdle(): boolean {
    return this.calls === 0 && this.sockets.size === 0;
  }

  closeSockets(): void {
    for (const socket of this.sockets) socket.close(REPLACED);
  }

  stop(): void {
    if (!this.isStopping) this.process?.stop();
    this.isStopping = true;
  }

  kill(): void {
    this.#killed.abort();
  }
}

/** The headers with which Fission's router identifies the function. */
function routerHeadersOf({ metadata }: FissionFunction): Record<string, string> {
  return {
    "x-fission-function-uid": metadata.uid ?? "",
    "x-fission-function-name": metadata.name,
    "x-fission-function-namespace": metadata.namespace,
    "x-fission-function-resourceversion": metadata.resourceVersion ?? "",
  };
}

export interface Waiter {
  resolve(instance: Instance): void;
  reject(reason: unknown): void;
}

/** A process that lives this long resets the failure count. */
const STEADY_MS = 30_000;

/** The instances of one Function that still take calls, and the calls that are waiting for one. */
export class FunctionPool {
  readonly instances = new Set<Instance>();
  readonly waiters = new Set<Waiter>();
  policy: Policy;
  /** Until this time, instances start only on demand. */
  restartAt = 0;
  #failures = 0;

  constructor(public fn: FissionFunction) {
    this.policy = policyOf(fn);
  }

  get namespace(): string {
    return this.fn.metadata.namespace;
  }

  get isDormant(): boolean {
    return this.instances.size === 0 && this.waiters.size === 0 && this.policy.minProcesses === 0;
  }

  adopt(fn: FissionFunction): void {
    this.fn = fn;
    this.policy = policyOf(fn);
    this.#failures = 0;
    this.restartAt = 0;
  }

  recordFailure(instance: Instance): void {
    const now = performance.now();
    const wasSteady = instance.process !== undefined && now - instance.startedAt > STEADY_MS;
    this.#failures = wasSteady ? 1 : this.#failures + 1;
    this.restartAt = now + backoff(this.#failures, 250, 60_000);
  }

  /** poolmgr fills its oldest processes first, so that the rest go idle. newdeploy spreads its calls. */
  withRoom(): Instance | undefined {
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
