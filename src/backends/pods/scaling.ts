// Scaling up and down to zero, with any number of gateways. Each notes its calls on the Deployment, in the same write
// that adds the pods it needs. The operator takes pods away only by a write that fails if a note came in between.

import { type Deployment, Deployments } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import type { Background } from "#support/log.ts";
import { idleMsOf, TARGET_CPU_PERCENT } from "./deployment.ts";
import { Autoscalers, notes } from "./kinds.ts";

/** A busy function is noted this many times in each idle period. */
export const NOTES_PER_IDLE_PERIOD = 4;

export async function noteCall(store: ObjectStore, deployment: ObjectKey, neededPods = 1): Promise<void> {
  await modify(store, Deployments, deployment, ({ metadata, spec }) => {
    const now = new Date().toISOString();
    const most = Number(metadata.annotations?.[notes.maxScale] ?? 1);
    spec.replicas = Math.max(spec.replicas ?? 0, Math.min(Math.max(neededPods, 1), most));
    const isBusy = neededPods > halfOf(spec.replicas);
    metadata.annotations = {
      ...metadata.annotations,
      [notes.lastCall]: now,
      ...(isBusy && { [notes.lastBusy]: now }),
    };
  });
}

function halfOf(replicas: number): number {
  return Math.ceil(replicas / 2);
}

export interface ScaleDownOptions extends Background {
  store: ObjectStore;
  deployments: Informer<Deployment>;
  idleMs: number;
}

/** When each note was last seen to change. They are timed by this process's own clock, so no two clocks need agree. */
interface Activity {
  calledAt: number;
  busyAt: number;
}

/** After an idle period with no call a function goes to its fewest pods, and after one in which half were enough, to half. */
export function scaleDown({ store, deployments, idleMs, signal, log }: ScaleDownOptions): ReconcileLoop {
  const activities = new Map<string | undefined, Activity>();
  async function reconcile(key: ObjectKey): Promise<{ againInMs: number } | undefined> {
    const deployment = deployments.get(key);
    const activity = activities.get(deployment?.metadata.uid);
    if (!deployment || !activity) return undefined;
    const periodMs = idleMsOf(deployment, idleMs);
    const { wanted, quietSince } = nextStep(deployment, activity, periodMs);
    if (wanted >= (deployment.spec.replicas ?? 0)) return undefined;
    const againInMs = quietSince + periodMs - performance.now();
    if (againInMs > 0) return { againInMs };
    if (wanted > 0 && (await isProcessorBusy(store, key))) return { againInMs: periodMs };
    await store.update(Deployments, { ...deployment, spec: { ...deployment.spec, replicas: wanted } });
    return undefined;
  }
  const loop = new ReconcileLoop(reconcile, { name: "scale-down", concurrency: 8, signal, log });
  deployments.subscribe((key, { before, after }) => {
    if (after)
      noteChanges(activities.getOrInsert(after.metadata.uid, { calledAt: 0, busyAt: 0 }), before, after);
    else activities.delete(before?.metadata.uid);
    loop.enqueue(key);
  });
  return loop;
}

/** The number of pods to go to, one idle period after `quietSince`. */
function nextStep(
  { metadata, spec: { replicas = 0 } }: Deployment,
  { calledAt, busyAt }: Activity,
  periodMs: number,
): { wanted: number; quietSince: number } {
  const fewest = Number(metadata.annotations?.[notes.minScale] ?? replicas);
  const half = Math.max(halfOf(replicas), fewest);
  const isIdle = calledAt + periodMs <= performance.now();
  return isIdle || half === replicas
    ? { wanted: fewest, quietSince: calledAt }
    : { wanted: half, quietSince: Math.min(calledAt, busyAt) };
}

function noteChanges(activity: Activity, before: Deployment | undefined, after: Deployment): void {
  const hasChanged = (note: string): boolean =>
    before?.metadata.annotations?.[note] !== after.metadata.annotations?.[note];
  const replicas = before?.spec.replicas;
  if (hasChanged(notes.lastCall) || !replicas) activity.calledAt = performance.now();
  if (hasChanged(notes.lastBusy) || replicas !== after.spec.replicas) activity.busyAt = performance.now();
}

/** Whether the autoscaler would add the pods again, if half of them were taken away. */
async function isProcessorBusy(store: ObjectStore, key: ObjectKey): Promise<boolean> {
  const [metric] = (await store.get(Autoscalers, key))?.status?.currentMetrics ?? [];
  return (metric?.resource?.current.averageUtilization ?? 0) > TARGET_CPU_PERCENT / 2;
}
