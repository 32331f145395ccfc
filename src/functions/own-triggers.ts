// A function's own route and schedule.

import type { ObjectKey } from "#store/store.ts";
import type { Backend, TriggerSettings } from "./backend.ts";
import { toRoute } from "./function-route.ts";
import { checkRouteIsFree, type Route } from "./route.ts";
import type { ServiceParts } from "./service-parts.ts";

/** Refuses a route or a trigger's name that something else holds. */
export async function checkTriggers(
  parts: ServiceParts,
  key: ObjectKey,
  wanted: TriggerSettings,
): Promise<void> {
  await parts.backend.checkTriggers?.(key, wanted);
  if (wanted.route) await checkRoute([...parts.backends, parts.declarations], toRoute(key, wanted.route));
}

export async function checkRoute(
  holders: (Pick<Backend, "findRivals"> | undefined)[],
  route: Route,
): Promise<void> {
  checkRouteIsFree(
    route,
    (await Promise.all(holders.map((holder) => holder?.findRivals(route) ?? []))).flat(),
  );
}

export function writeTriggers(parts: ServiceParts, key: ObjectKey, wanted: TriggerSettings): Promise<void> {
  return parts.backend.writeTriggers(key, wanted, (write) =>
    parts.lock.run(key.namespace, async () => {
      await checkTriggers(parts, key, { route: wanted.route });
      await write();
    }),
  );
}
