import { isDeepStrictEqual } from "node:util";
import {
  type HttpTrigger,
  HttpTriggers,
  type TimeTrigger,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import type { Backend, TriggerSettings } from "#functions/backend.ts";
import { ANY_METHOD, type FunctionRoute, routeKey } from "#functions/function-route.ts";
import { fixedPartOf, type Route } from "#functions/route.ts";
import { partOf } from "#functions/version.ts";
import { annotations, labels } from "#store/labels.ts";
import {
  type ApiObject,
  formatKey,
  type Kind,
  type Metadata,
  type ObjectKey,
  type ObjectStore,
} from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { pickBy, unlessEmpty } from "#support/records.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { functionRouteOf, triggerFieldsOf } from "./function-route.ts";
import { listRivals, routeOf, withPaths } from "./routes.ts";
import { cronOf, withSchedule } from "./time-trigger.ts";

/** The annotations that a write replaces. Any others stay. */
const OWN_MARKS: string[] = [annotations.anyMethod, annotations.chosenMethods, annotations.schedule];

export function scheduleKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: `${name}-schedule` };
}

export function isOwnSchedule(trigger: TimeTrigger): boolean {
  const fn = { namespace: trigger.metadata.namespace, name: trigger.spec.functionref.name };
  return trigger.metadata.name === scheduleKey(fn).name && isPartOf(fn, trigger);
}

export async function findRivals(
  { store, prefixing }: Pick<DeployTarget, "store" | "prefixing">,
  route: Route,
): Promise<Route[]> {
  const { namespace } = route.key;
  const rivals = await listRivals(
    store,
    { namespace, containing: fixedPartOf(route) },
    prefixing.separatesRoutes,
  );
  return rivals.map((rival) => ({ ...rival, path: prefixing.visiblePath(namespace, rival.path) }));
}

/** Refuses a trigger whose name something else holds. */
export async function checkTriggerNames(
  store: ObjectStore,
  fn: ObjectKey,
  { route, schedule }: TriggerSettings,
): Promise<void> {
  if (schedule) checkOwner(fn, TimeTriggers, await store.get(TimeTriggers, scheduleKey(fn)));
  if (route) checkOwner(fn, HttpTriggers, await store.get(HttpTriggers, routeKey(fn)));
}

export async function writeOwnTriggers(
  { store, prefixing, isPlatform = false }: DeployTarget,
  ...[fn, { route, schedule }, guard]: Parameters<Backend["writeTriggers"]>
): Promise<void> {
  const wanted =
    route && withPaths(routeTrigger(fn, route), (path) => prefixing.storedPath(fn.namespace, path));
  if (!isSameTrigger(fn, wanted, await store.get(HttpTriggers, routeKey(fn))))
    await guard(() => applyTrigger(store, HttpTriggers, fn, wanted ?? { metadata: routeKey(fn) }));
  const metadata = scheduleKey(fn);
  const present = await store.get(TimeTriggers, metadata);
  if ((present && cronOf(present)) === schedule && (!present || present.spec.functionref.name === fn.name))
    return;
  const functionref = { type: "name", name: fn.name } as const;
  const trigger = schedule
    ? withSchedule({ metadata, spec: { cron: schedule, functionref } }, schedule, { parks: isPlatform })
    : { metadata };
  await applyTrigger(store, TimeTriggers, fn, trigger);
}

/** Release 0.1.20 stored `/*` as part of the path, so whether each is a prefix is compared too. */
function isSameTrigger(
  fn: ObjectKey,
  wanted: HttpTrigger | undefined,
  present: HttpTrigger | undefined,
): boolean {
  if (!wanted || !present) return wanted === present;
  const meaningOf = (trigger: HttpTrigger): unknown => [
    functionRouteOf(trigger),
    routeOf(trigger.spec).isPrefix,
    trigger.spec.functionref.name,
  ];
  return isPartOf(fn, present) && isDeepStrictEqual(meaningOf(wanted), meaningOf(present));
}

/** The trigger for a function's route, with its path as the owner sees it. */
export function routeTrigger(fn: ObjectKey, route: FunctionRoute): HttpTrigger {
  const marks = {
    ...(route.methods.includes(ANY_METHOD) && { [annotations.anyMethod]: "true" }),
    ...(route.hasChosenMethods && { [annotations.chosenMethods]: "true" }),
  };
  return {
    metadata: { ...routeKey(fn), annotations: unlessEmpty(marks) },
    spec: { ...triggerFieldsOf(route), functionref: { type: "name", name: fn.name } },
  };
}

/** Makes or updates one of the function's own triggers, or removes it if it has no spec. */
function applyTrigger<T extends HttpTrigger | TimeTrigger>(
  store: ObjectStore,
  kind: Kind<T>,
  fn: ObjectKey,
  { metadata, spec }: { metadata: Metadata; spec?: T["spec"] },
): Promise<unknown> {
  return retryOnConflict<unknown>(async () => {
    const current = await store.get(kind, metadata);
    if (!spec) return current && isPartOf(fn, current) && store.delete(kind, metadata);
    checkOwner(fn, kind, current);
    if (!current) return store.create(kind, { metadata: { ...metadata, labels: partOf(fn) }, spec } as T);
    const others = pickBy(current.metadata.annotations ?? {}, (_, name) => !OWN_MARKS.includes(name));
    current.metadata.annotations = { ...others, ...metadata.annotations };
    return store.update(kind, { ...current, spec: { ...current.spec, ...spec } });
  });
}

export function isPartOf(fn: ObjectKey, object: ApiObject): boolean {
  return object.metadata.labels?.[labels.function] === fn.name;
}

function checkOwner(fn: ObjectKey, kind: Kind, trigger: ApiObject | undefined): void {
  if (!trigger || isPartOf(fn, trigger)) return;
  throw new Problem(
    "already_exists",
    coded("trigger_name_taken", { name: fn.name, kind: kind.kind, key: formatKey(trigger.metadata) }),
  );
}
