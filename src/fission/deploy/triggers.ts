import { isDeepStrictEqual } from "node:util";
import { labels } from "#fission/marks.ts";
import { type HttpTrigger, HttpTriggers, type TimeTrigger, TimeTriggers } from "#fission/objects/kinds.ts";
import { checkRouteIsFree, listRivals, routeOf, withPaths } from "#fission/routes.ts";
import { type ApiObject, formatKey, type Kind, type ObjectKey, type ObjectStore } from "#objects/store.ts";
import { retryOnConflict } from "#objects/writes.ts";
import { Problem } from "#support/problem.ts";
import { type FunctionSettings, routeKey } from "./simple-functions.ts";
import type { Site } from "./site.ts";
import { partOf } from "./version.ts";

type TriggerSettings = Pick<FunctionSettings, "route" | "schedule">;

const scheduleKey = ({ namespace, name }: ObjectKey): ObjectKey => ({ namespace, name: `${name}-schedule` });

export async function readTriggers({ store, codec }: Site, fn: ObjectKey): Promise<TriggerSettings> {
  const [http, time] = await Promise.all([
    store.get(HttpTriggers, routeKey(fn)),
    store.get(TimeTriggers, scheduleKey(fn)),
  ]);
  const calls = (trigger: HttpTrigger | TimeTrigger): boolean =>
    isPartOf(fn, trigger) && trigger.spec.functionref.name === fn.name;
  const route = http && calls(http) && !http.spec.prefix ? routeOf(http.spec) : undefined;
  return {
    route: route && {
      url: codec.visiblePath(fn.namespace, route.path),
      methods: route.methods,
    },
    schedule: time && calls(time) ? time.spec.cron : undefined,
  };
}

/** Refuses a route or a trigger's name that something else holds. */
export async function checkTriggers(
  { store, codec, claims }: Site,
  fn: ObjectKey,
  { route, schedule }: TriggerSettings,
): Promise<void> {
  if (schedule) checkOwner(fn, TimeTriggers, await store.get(TimeTriggers, scheduleKey(fn)));
  if (!route) return;
  const items = await listRivals(store, fn.namespace, codec.separatesRoutes);
  checkOwner(
    fn,
    HttpTriggers,
    items.find(({ metadata }) => formatKey(metadata) === formatKey(routeKey(fn))),
  );
  checkRouteIsFree({ metadata: routeKey(fn), spec: routeSpec(fn, route.url, route.methods) }, [
    ...items.map((trigger) => withPaths(trigger, (path) => codec.visiblePath(fn.namespace, path))),
    ...((await claims?.routesIn(fn.namespace)) ?? []),
  ]);
}

export async function writeTriggers(
  site: Site,
  fn: ObjectKey,
  { route, schedule }: TriggerSettings,
): Promise<void> {
  const { store, codec, lock } = site;
  const present = await readTriggers(site, fn);
  if (!route || !isDeepStrictEqual(route, present.route)) {
    const spec = route && routeSpec(fn, codec.storedPath(fn.namespace, route.url), route.methods);
    await lock.run(fn.namespace, async () => {
      await checkTriggers(site, fn, { route });
      await settle(store, HttpTriggers, { fn, key: routeKey(fn), spec });
    });
  }
  if (!schedule || schedule !== present.schedule) {
    const spec = schedule
      ? { cron: schedule, functionref: { type: "name", name: fn.name } as const }
      : undefined;
    await settle(store, TimeTriggers, { fn, key: scheduleKey(fn), spec });
  }
}

function routeSpec(
  fn: ObjectKey,
  relativeurl: string,
  methods: HttpTrigger["spec"]["methods"],
): HttpTrigger["spec"] {
  return {
    relativeurl,
    methods,
    prefix: undefined,
    method: undefined,
    functionref: { type: "name", name: fn.name },
  };
}

/** Makes, updates or removes one of the function's own triggers. */
function settle<T extends HttpTrigger | TimeTrigger>(
  store: ObjectStore,
  kind: Kind<T>,
  { fn, key, spec }: { fn: ObjectKey; key: ObjectKey; spec: T["spec"] | undefined },
): Promise<unknown> {
  return retryOnConflict<unknown>(async () => {
    const current = await store.get(kind, key);
    if (!spec) return current && isPartOf(fn, current) && store.delete(kind, key);
    checkOwner(fn, kind, current);
    if (current) return store.update(kind, { ...current, spec: { ...current.spec, ...spec } });
    return store.create(kind, { metadata: { ...key, labels: partOf(fn) }, spec } as T);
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
