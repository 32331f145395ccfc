// Fission selects an always-on function's pods by its labels and its Environment, and Kubernetes lets no selector change.
// So for such a change the function is pooled for a moment, which has Fission remove the Deployment. Calls go on meanwhile.
import { isDeepStrictEqual } from "node:util";
import { type FissionFunction, Functions } from "#backends/fission/objects/kinds.ts";
import { annotations } from "#store/labels.ts";
import { isReady, type Pod } from "#store/pods.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { pause } from "#support/async.ts";
import { awaitAlwaysOnPod, awaitDeploymentRemoval } from "./cluster/pods.ts";

const ATTEMPTS = 3;
/** The executor looks at a new Deployment once a second. */
const EXECUTOR_POLL_MS = 2000;

export function isAlwaysOn({ spec }: FissionFunction): boolean {
  return spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "newdeploy";
}

function selectorOf({ metadata, spec }: FissionFunction): unknown {
  return [spec.environment.name, metadata.labels];
}

export function needsNewDeployment(current: FissionFunction, wanted: FissionFunction): boolean {
  return (
    isAlwaysOn(current) && isAlwaysOn(wanted) && !isDeepStrictEqual(selectorOf(current), selectorOf(wanted))
  );
}

/** An annotation keeps the function's minimum, so that any process can restore it. */
export function asPooled(fn: FissionFunction): FissionFunction {
  const pooled = structuredClone(fn);
  const { metadata, spec } = pooled;
  const strategy = spec.InvokeStrategy.ExecutionStrategy;
  const minScale = String(strategy?.MinScale);
  metadata.annotations = { ...metadata.annotations, [annotations.pendingMinScale]: minScale };
  spec.InvokeStrategy.ExecutionStrategy = { ...strategy, ExecutorType: "poolmgr", MinScale: 0 };
  return pooled;
}

export function pendingMinScaleOf({ metadata }: FissionFunction): number {
  return Number(metadata.annotations?.[annotations.pendingMinScale] ?? 0);
}

/**
 * Undoes `asPooled` once the old Deployment is gone. Any other function is left alone. A call that is under way still
 * has the previous Function, and can make the executor create the old Deployment again. The change is then repeated.
 */
export async function restoreAlwaysOn(
  store: ObjectStore,
  fn: FissionFunction,
  previous?: FissionFunction,
): Promise<void> {
  const MinScale = pendingMinScaleOf(fn);
  if (!MinScale) return;
  for (let attempt = 1; ; attempt++) {
    const hadPods = await awaitDeploymentRemoval(store, fn.metadata);
    await modify(store, Functions, fn.metadata, ({ metadata, spec }) => {
      delete metadata.annotations?.[annotations.pendingMinScale];
      Object.assign(spec.InvokeStrategy.ExecutionStrategy ?? {}, { ExecutorType: "newdeploy", MinScale });
    });
    const pod = hadPods && (await awaitAlwaysOnPod(store, fn.metadata));
    if (!pod || hasSelectorOf(fn, pod, previous) || attempt === ATTEMPTS) return;
    // The executor deletes only a Deployment that it has seen ready.
    await awaitAlwaysOnPod(store, fn.metadata, isReady);
    await pause(EXECUTOR_POLL_MS);
    await modify(store, Functions, fn.metadata, (current) => Object.assign(current, asPooled(current)));
  }
}

function hasSelectorOf({ metadata, spec }: FissionFunction, pod: Pod, previous?: FissionFunction): boolean {
  const wanted: Record<string, string | undefined> = {
    ...metadata.labels,
    environmentName: spec.environment.name,
  };
  const names = Object.keys({ ...previous?.metadata.labels, ...wanted });
  return names.every((name) => pod.metadata.labels?.[name] === wanted[name]);
}
