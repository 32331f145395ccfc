// A Function's scaling settings, translated for one machine.

import { capacityOf } from "#backends/fission/capacity.ts";
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import type { Environment, FissionFunction } from "#backends/fission/objects/kinds.ts";
import { MB } from "#support/bodies.ts";
import { LONGEST_TIMER_MS } from "#support/deadline.ts";
import { parseQuantity } from "#support/quantity.ts";

export interface Policy {
  /** The calls that a process takes before another is started. */
  callsPerProcess: number;
  /** Whether calls exceed `callsPerProcess` instead of waiting when no more processes can start. */
  oversubscribes: boolean;
  /** Whether a process is pinged before it gets a call beside others. A plain Function has nothing that would answer. */
  avoidsBlocked: boolean;
  /** This many processes run even without calls. */
  minProcesses: number;
  /** This many processes are exempt from the idle timeout. */
  retainedProcesses: number;
  maxProcesses: number;
  onceOnly: boolean;
  idleMs: number;
  timeoutMs: number;
}

const DEFAULT_MEMORY_BYTES = 256 * MB;
/** Stands in for the CPU target by which a cluster scales a Deployment. */
const CALLS_PER_REPLICA = 10;

export function executorOf({ spec }: FissionFunction): string {
  return spec.InvokeStrategy.ExecutionStrategy?.ExecutorType || "poolmgr";
}

export function millisecondsOf(seconds: number): number {
  return Math.min(seconds * 1000, LONGEST_TIMER_MS);
}

export function policyOf(fn: FissionFunction, environment: Environment | undefined): Policy {
  const capacity = capacityOf(fn, environment);
  const policy = fissionPolicyOf(fn);
  return capacity
    ? { ...policy, callsPerProcess: capacity.concurrency, oversubscribes: false, avoidsBlocked: true }
    : { ...policy, avoidsBlocked: false };
}

function fissionPolicyOf(fn: FissionFunction): Omit<Policy, "avoidsBlocked"> {
  const { spec } = fn;
  const times = {
    idleMs: millisecondsOf(spec.idletimeout || functionDefaults.idleTimeout),
    timeoutMs: millisecondsOf(spec.functionTimeout || functionDefaults.functionTimeout),
  };
  if (executorOf(fn) === "newdeploy") {
    const { MinScale = 0, MaxScale = 1 } = spec.InvokeStrategy.ExecutionStrategy ?? {};
    return {
      ...times,
      callsPerProcess: Math.max(spec.requestsPerPod ?? 0, CALLS_PER_REPLICA),
      oversubscribes: true,
      minProcesses: MinScale,
      retainedProcesses: MinScale,
      maxProcesses: Math.max(MaxScale, 1),
      onceOnly: false,
    };
  }
  return {
    ...times,
    callsPerProcess: spec.onceOnly ? 1 : spec.requestsPerPod || functionDefaults.requestsPerPod,
    oversubscribes: false,
    minProcesses: 0,
    retainedProcesses: spec.retainPods ?? 0,
    maxProcesses: spec.concurrency || functionDefaults.concurrency,
    onceOnly: spec.onceOnly ?? false,
  };
}

/** With poolmgr the Environment's limit takes precedence, and with newdeploy the Function's. */
export function memoryLimitOf(fn: FissionFunction, environment: Environment): number {
  const [own, inherited] = [fn, environment].map(({ spec }) =>
    parseQuantity(spec.resources?.limits?.memory ?? 0),
  );
  return (executorOf(fn) === "poolmgr" ? inherited || own : own || inherited) || DEFAULT_MEMORY_BYTES;
}
