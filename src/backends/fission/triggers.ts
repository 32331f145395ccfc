import { isDeepStrictEqual } from "node:util";
import { ANY_METHOD } from "#backends/fission/objects/constants.ts";
import {
  type HttpTrigger,
  HttpTriggers,
  type TimeTrigger,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { type FunctionSpec, routeKey } from "#functions/deploy-request.ts";
import { annotations, labels } from "#store/labels.ts";
import { type ApiObject, formatKey, type Kind, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { type FunctionRoute, functionRouteOf, takesSubpaths, triggerFieldsOf } from "./function-route.ts";
import { checkRouteIsFree, listRivals, withPaths } from "./routes.ts";
import { partOf } from "./version.ts";

type TriggerSettings = Pick<FunctionSpec, "route" | "schedule">;

const scheduleKey = ({ namespace, name }: ObjectKey): ObjectKey => ({ namespace, name: `${name}-schedule` });

export async function readTriggers(
  { store, prefixing }: DeployTarget,
  fn: ObjectKey,
): Promise<TriggerSettings> {
  const [http, time] = await Promise.all([
    store.get(HttpTriggers, routeKey(fn)),
    store.get(TimeTriggers, scheduleKey(fn)),
  ]);
  const calls = (trigger: HttpTrigger | TimeTrigger): boolean =>
    isPartOf(fn, trigger) && trigger.spec.functionref.name === fn.name;
  const visible = (path: string): string => prefixing.visiblePath(fn.namespace, path);
  return {
    route: http && calls(http) ? functionRouteOf(withPaths(http, visible)) : undefined,
    schedule: time && calls(time) ? time.spec.cron : undefined,
  };
}

/** Refuses a route or a trigger's name that something else holds. */
export async function checkTriggers(
  { store, prefixing, claims }: DeployTarget,
  fn: ObjectKey,
  { route, schedule }: TriggerSettings,
): Promise<void> {
  if (schedule) checkOwner(fn, TimeTriggers, await store.get(TimeTriggers, scheduleKey(fn)));
  if (!route) return;
  const items = await listRivals(store, fn.namespace, prefixing.separatesRoutes);
  checkOwner(
    fn,
    HttpTriggers,
    items.find(({ metadata }) => formatKey(metadata) === formatKey(routeKey(fn))),
  );
  checkRouteIsFree(routeTrigger(fn, route), [
    ...items.map((trigger) => withPaths(trigger, (path) => prefixing.visiblePath(fn.namespace, path))),
    ...((await claims?.routesIn(fn.namespace)) ?? []),
  ]);
}

export async function writeTriggers(
  site: DeployTarget,
  fn: ObjectKey,
  { route, schedule }: TriggerSettings,
): Promise<void> {
  const { store, prefixing, lock } = site;
  const present = await readTriggers(site, fn);
  if (!route || !isDeepStrictEqual(route, present.route) || (await hasLiteralWildcard(site, fn, route))) {
    const stored =
      route && withPaths(routeTrigger(fn, route), (path) => prefixing.storedPath(fn.namespace, path));
    await lock.run(fn.namespace, async () => {
      await checkTriggers(site, fn, { route });
      await applyTrigger(store, HttpTriggers, {
        fn,
        key: routeKey(fn),
        spec: stored?.spec,
        marks: stored?.metadata.annotations,
      });
    });
  }
  if (!schedule || schedule !== present.schedule) {
    const spec = schedule
      ? { cron: schedule, functionref: { type: "name", name: fn.name } as const }
      : undefined;
    await applyTrigger(store, TimeTriggers, { fn, key: scheduleKey(fn), spec });
  }
}

/** Release 0.1.20 stored `/*` as part of the path, and such a trigger reads like one that takes subpaths. */
async function hasLiteralWildcard(
  { store }: DeployTarget,
  fn: ObjectKey,
  { url }: FunctionRoute,
): Promise<boolean> {
  return takesSubpaths(url) && !(await store.get(HttpTriggers, routeKey(fn)))?.spec.prefix;
}

/** The trigger for a function's route, with its path as the owner sees it. */
export function routeTrigger(fn: ObjectKey, route: FunctionRoute): HttpTrigger {
  const marks = {
    ...(route.methods.includes(ANY_METHOD) && { [annotations.anyMethod]: "true" }),
    ...(route.hasChosenMethods && { [annotations.chosenMethods]: "true" }),
  };
  return {
    metadata: { ...routeKey(fn), annotations: Object.keys(marks).length > 0 ? marks : undefined },
    spec: { ...triggerFieldsOf(route), functionref: { type: "name", name: fn.name } },
  };
}

interface WantedTrigger<T extends HttpTrigger | TimeTrigger> {
  fn: ObjectKey;
  key: ObjectKey;
  spec: T["spec"] | undefined;
  marks?: Record<string, string>;
}

/** Makes, updates or removes one of the function's own triggers. */
function applyTrigger<T extends HttpTrigger | TimeTrigger>(
  store: ObjectStore,
  kind: Kind<T>,
  { fn, key, spec, marks }: WantedTrigger<T>,
): Promise<unknown> {
  return retryOnConflict<unknown>(async () => {
    const current = await store.get(kind, key);
    if (!spec) return current && isPartOf(fn, current) && store.delete(kind, key);
    checkOwner(fn, kind, current);
    if (!current)
      return store.create(kind, { metadata: { ...key, labels: partOf(fn), annotations: marks }, spec } as T);
    const {
      [annotations.anyMethod]: _any,
      [annotations.chosenMethods]: _chosen,
      ...others
    } = current.metadata.annotations ?? {};
    const metadata = { ...current.metadata, annotations: { ...others, ...marks } };
    return store.update(kind, { ...current, metadata, spec: { ...current.spec, ...spec } });
  });
}

function isPartOf(fn: ObjectKey, object: ApiObject): boolean {
  return object.metadata.labels?.[labels.function] === fn.name;
}

function checkOwner(fn: ObjectKey, kind: Kind, trigger: ApiObject | undefined): void {
  if (!trigger || isPartOf(fn, trigger)) return;
  throw new Problem(
    "already_exists",
    `The function ${fn.name} needs the name of the ${kind.kind} ${formatKey(trigger.metadata)}, which is not its own. Rename one of them.`,
  );
}
