// What reconciling is for every kind: the finalizer, the status, and giving way to a newer spec.

import { isDeepStrictEqual } from "node:util";
import {
  type Condition,
  FINALIZER,
  type FunctionJob,
  type Trigger,
  type Workload,
} from "#controller/objects.ts";
import type { Informer } from "#store/informer.ts";
import type { Reconcile } from "#store/reconcile-loop.ts";
import { type ApiObject, formatKey, type Kind, type ObjectStore } from "#store/store.ts";
import { modify, retryOnConflict } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import type { Next, Reconciler } from "./context.ts";

function outdates(seen: ApiObject | undefined, { metadata }: ApiObject): boolean {
  if (!seen || seen.metadata.uid !== metadata.uid) return false;
  return (
    (seen.metadata.generation ?? 0) > (metadata.generation ?? 0) || Boolean(seen.metadata.deletionTimestamp)
  );
}

export function withLifecycle<T extends ApiObject>(
  store: ObjectStore,
  { kind, informer }: { kind: Kind<T>; informer: Informer<T> },
  reconciler: Reconciler<T>,
): Reconcile {
  const passes = new Map<string, { object: T; outdated: AbortController }>();
  informer.subscribe((key, { before, after }) => {
    const pass = passes.get(formatKey(key));
    // Somebody may take the finalizer off, as the removal of a tenant does in the end.
    const isGone = !after && before?.metadata.uid === pass?.object.metadata.uid;
    if (pass && (isGone || outdates(after, pass.object))) pass.outdated.abort();
  });

  async function apply(object: T, stopping: AbortSignal): Promise<Next> {
    const id = formatKey(object.metadata);
    // A change that came while the object was being read has queued the next pass.
    if (outdates(informer.get(object.metadata), object)) return undefined;
    const outdated = new AbortController();
    passes.set(id, { object, outdated });
    try {
      return await reconciler.apply(object, AbortSignal.any([stopping, outdated.signal]));
    } catch (error) {
      // The change that outdated this pass has queued the next.
      if (outdated.signal.aborted) return undefined;
      throw error;
    } finally {
      passes.delete(id);
    }
  }

  return async (key, stopping) => {
    const object = await store.get(kind, key);
    if (!object) return undefined;
    const isHeld = object.metadata.finalizers?.includes(FINALIZER);
    if (object.metadata.deletionTimestamp) {
      if (!isHeld) return undefined;
      await reconciler.cleanUp(object);
      return setFinalizer(store, kind, object, false);
    }
    if (!isHeld) await setFinalizer(store, kind, object, true);

    return apply(object, stopping);
  };
}

async function setFinalizer(
  store: ObjectStore,
  kind: Kind,
  object: ApiObject,
  isWanted: boolean,
): Promise<undefined> {
  await modify(store, kind, object.metadata, ({ metadata }) => {
    if (metadata.uid !== object.metadata.uid) return;
    const others = (metadata.finalizers ?? []).filter((name) => name !== FINALIZER);
    metadata.finalizers = isWanted ? [...others, FINALIZER] : others;
  }).catch(ignoring("not_found"));
  return undefined;
}

/** Changes the status, which is then current for this object's generation. The object is kept up to date. */
export async function report<T extends Workload | Trigger | FunctionJob>(
  store: ObjectStore,
  kind: Kind<T>,
  object: T,
  changes: NonNullable<T["status"]>,
): Promise<void> {
  const changed = { ...object.status, ...changes, observedGeneration: object.metadata.generation };
  const status = JSON.parse(JSON.stringify({ ...changed, conditions: [readyConditionOf(changed)] }));
  if (isDeepStrictEqual(status, object.status)) return;
  const written = await retryOnConflict(async () => {
    const current = await store.get(kind, object.metadata);
    // A status that somebody else wrote meanwhile means a second leader, which may have started the same work.
    if (
      !current ||
      current.metadata.uid !== object.metadata.uid ||
      !isDeepStrictEqual(current.status, object.status)
    )
      throw new Problem(
        "unavailable",
        coded("changed_while_reconciled", { kind: kind.kind, key: formatKey(object.metadata) }),
      );
    return store.updateStatus(kind, { ...current, status });
  });
  object.status = written.status;
}

const READY_PHASES = ["Ready", "Active", "Succeeded", "Skipped"];

function readyConditionOf(status: NonNullable<(Workload | Trigger | FunctionJob)["status"]>): Condition {
  const { message = "", observedGeneration, conditions: [before] = [] } = status;
  const reason = "phase" in status ? status.phase : status.active ? "Active" : "Inactive";
  const isReady = READY_PHASES.includes(reason) ? "True" : "False";
  const lastTransitionTime =
    before?.status === isReady ? before.lastTransitionTime : new Date().toISOString();
  // The whole of a long message is in the status already.
  return {
    type: "Ready",
    status: isReady,
    reason,
    message: message.slice(-1024),
    observedGeneration,
    lastTransitionTime,
  };
}
