// Fission's objects that lead to a function.

import {
  Canaries,
  type HttpTrigger,
  HttpTriggers,
  QueueTriggers,
  TimeTriggers,
  WatchTriggers,
} from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import { scheduleKey } from "#backends/fission/triggers.ts";
import { isMovingCallsOf, weightsWithout } from "#backends/fission/weighted-routes.ts";
import type { Dependent } from "#functions/dependents.ts";
import { routeKey } from "#functions/function-route.ts";
import type { ApiObject, ObjectKey, ObjectStore } from "#store/store.ts";

/** `store` is the tenant's view, in which paths are as the tenant wrote them. */
export async function fissionDependentsOf(store: ObjectStore, fn: ObjectKey): Promise<Dependent[]> {
  const [routes, schedules, queues, watches, canaries] = await Promise.all([
    store.list(HttpTriggers),
    store.list(TimeTriggers),
    store.list(QueueTriggers),
    store.list(WatchTriggers),
    store.list(Canaries),
  ]);
  const own = [routeKey(fn).name, scheduleKey(fn).name];
  const callsIt = (trigger: ApiObject & { spec: { functionref?: { name: string } } }): boolean =>
    trigger.spec.functionref?.name === fn.name && !own.includes(trigger.metadata.name);
  return [
    ...routes.items.filter(callsIt).map((trigger) => removed("route", pathOf(trigger))),
    ...routes.items.flatMap((trigger) => sharedRoute(trigger, fn.name) ?? []),
    ...schedules.items.filter(callsIt).map(({ metadata }) => removed("schedule", metadata.name)),
    ...queues.items
      .filter(callsIt)
      .map(({ metadata, spec }) => removed("queue", spec.topic || metadata.name)),
    ...watches.items.filter(callsIt).map(({ metadata }) => removed("watch", metadata.name)),
    ...canaries.items
      .filter((canary) => isMovingCallsOf(canary, fn.name))
      .map(({ metadata }) => removed("canary", metadata.name)),
  ];
}

function sharedRoute(trigger: HttpTrigger, name: string): Dependent | undefined {
  const weights = weightsWithout(trigger, name);
  if (!weights) return undefined;
  if (Object.keys(weights).length === 0) return removed("route", pathOf(trigger));
  return { kind: "route", name: pathOf(trigger), outcome: "rerouted", weights };
}

function removed(kind: Dependent["kind"], name: string): Dependent {
  return { kind, name, outcome: "removed" };
}

function pathOf({ spec }: HttpTrigger): string {
  return routeOf(spec).path;
}
