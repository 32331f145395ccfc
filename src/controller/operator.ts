import type { FunctionRunner } from "#invocation/runner.ts";
import type { Queues } from "#queue/queues.ts";
import type { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ApiObject, Kind, ObjectKey } from "#store/store.ts";
import { untilAborted } from "#support/async.ts";
import type { TriggerDriver } from "#triggers/driver.ts";
import { QueueConsumers } from "#triggers/queue-consumers.ts";
import { FunctionJobs, isNewIntent, SlessFunctions, SlessServices, Triggers } from "./objects.ts";
import type { Context, Reconciler } from "./reconcilers/context.ts";
import { JobReconciler } from "./reconcilers/job.ts";
import { withLifecycle } from "./reconcilers/lifecycle.ts";
import { TriggerReconciler } from "./reconcilers/trigger.ts";
import { WorkloadReconciler } from "./reconcilers/workload.ts";
import { ResourceCache } from "./resource-cache.ts";

export interface OperatorOptions extends Omit<Context, "cache" | "driver" | "consumers"> {
  /** The driver lives for as long as this term of leadership. */
  startDriver(cache: ResourceCache): Promise<TriggerDriver>;
  invoker: FunctionRunner;
  queues?: Queues;
}

/** A pass mostly waits, for a build or a pod, and builds have a cap of their own. */
const PASSES_AT_ONCE = 128;

/** Reconciles every object of the sless API until the signal aborts. Only the leader may run it. */
export async function operate(options: OperatorOptions, signal: AbortSignal): Promise<void> {
  const { store, invoker, queues, failures, scheduler, log } = options;
  const cache = await ResourceCache.start(store, { signal, log });
  const driver = await options.startDriver(cache);
  const consumers =
    queues &&
    new QueueConsumers({
      queues,
      failures,
      invoker,
      signal,
      log,
      onChange: (key) => triggers.enqueue(key),
    });
  const context = { ...options, cache, driver, consumers };

  function loopOf<T extends ApiObject>(
    kind: Kind<T>,
    informer: Informer<T>,
    reconciler: Reconciler<T>,
  ): ReconcileLoop {
    const reconcile = withLifecycle(store, { kind, informer }, reconciler);
    const loop = new ReconcileLoop(reconcile, {
      name: kind.plural,
      concurrency: PASSES_AT_ONCE,
      isShared: true,
      signal,
      log,
    });
    informer.subscribe((key, { before, after }) => isNewIntent(before, after) && loop.enqueue(key));
    driver.onChange((key) => informer.get(key) && loop.enqueue(key));
    return loop;
  }
  const triggers = loopOf(Triggers, cache.triggers, new TriggerReconciler(context));
  const jobs = loopOf(FunctionJobs, cache.jobs, new JobReconciler(context));
  const functions = loopOf(SlessFunctions, cache.functions, new WorkloadReconciler(context, SlessFunctions));
  const services = loopOf(SlessServices, cache.services, new WorkloadReconciler(context, SlessServices));

  const wakeDependants = (fn: ObjectKey): void => {
    for (const { metadata } of cache.triggersOf(fn)) triggers.enqueue(metadata);
    for (const { metadata, spec } of cache.jobs.inNamespace(fn.namespace))
      if (spec.functionRef === fn.name) jobs.enqueue(metadata);
  };
  cache.functions.subscribe(wakeDependants);
  cache.services.subscribe(wakeDependants);
  options.index.onChange((key) => {
    if (signal.aborted) return;
    wakeDependants(key);
    // A function that changes or goes behind its object's back is noted in the status, or deployed again.
    if (cache.functions.get(key)) functions.enqueue(key);
    if (cache.services.get(key)) services.enqueue(key);
  });
  // Somebody may take a trigger's finalizer off.
  cache.triggers.subscribe((key, { after }) => after || void consumers?.drop(key));
  const dropSchedule = (key: ObjectKey): Promise<void> =>
    scheduler.drop(key).catch((err) => log.warn({ err, ...key }, "Could not remove a schedule's state"));
  cache.triggers.subscribe((key, { after }) => after || void dropSchedule(key));
  for (const key of await scheduler.keys()) if (!cache.triggers.get(key)) await dropSchedule(key);
  scheduler.onRun((key) => triggers.enqueue(key));

  await untilAborted(signal);
  await Promise.all([triggers, jobs, functions, services].map((loop) => loop.idle()));
  await Promise.all([driver.stopped(), scheduler.stop(), consumers?.stopped()]);
}
