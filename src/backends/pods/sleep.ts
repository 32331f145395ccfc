// Scaling to zero, with any number of gateways. Each notes its calls on the Deployment, in the same write that
// wakes it. The operator puts it to sleep only by a write that fails if a note came in between.

import { type Deployment, Deployments } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import type { Background } from "#support/log.ts";
import { idleMsOf } from "./deployment.ts";
import { notes } from "./kinds.ts";

/** A busy function is noted this many times in each idle period. */
export const NOTES_PER_IDLE_PERIOD = 4;

export async function noteCall(store: ObjectStore, deployment: ObjectKey): Promise<void> {
  await modify(store, Deployments, deployment, ({ metadata, spec }) => {
    metadata.annotations = { ...metadata.annotations, [notes.lastCall]: new Date().toISOString() };
    if (metadata.annotations[notes.maxScale] !== "0") spec.replicas ||= 1;
  });
}

export interface SleepOptions extends Background {
  store: ObjectStore;
  deployments: Informer<Deployment>;
  idleMs: number;
}

/** It times the notes by its own clock, from when it sees them, so that no two clocks need agree. */
export function putIdleToSleep({ store, deployments, idleMs, signal, log }: SleepOptions): ReconcileLoop {
  const activeAt = new Map<string | undefined, number>();
  const loop = new ReconcileLoop(
    async (key) => {
      const deployment = deployments.get(key);
      if (!deployment?.spec.replicas || deployment.metadata.annotations?.[notes.minScale] !== "0")
        return undefined;
      const againInMs =
        (activeAt.get(deployment.metadata.uid) ?? 0) + idleMsOf(deployment, idleMs) - performance.now();
      if (againInMs > 0) return { againInMs };
      await store.update(Deployments, { ...deployment, spec: { ...deployment.spec, replicas: 0 } });
      return undefined;
    },
    { name: "sleep", concurrency: 8, signal, log },
  );
  const activityOf = (deployment?: Deployment): string =>
    `${deployment?.metadata.annotations?.[notes.lastCall]} ${Boolean(deployment?.spec.replicas)}`;
  deployments.subscribe((key, { before, after }) => {
    if (!after) activeAt.delete(before?.metadata.uid);
    else if (activityOf(before) !== activityOf(after)) activeAt.set(after.metadata.uid, performance.now());
    loop.enqueue(key);
  });
  return loop;
}
