// The routes that Triggers and Services ask for.

import { ANY_METHOD, basePathOf, routeKey, toRoute } from "#functions/function-route.ts";
import type { Route } from "#functions/route.ts";
import type { ApiObject, Kind, ObjectKey } from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import { SlessServices, type Trigger, type Workload } from "./objects.ts";

/** Every method on `/<name>` and below. */
export function routeTo(name: string, { namespace, name: holder }: ObjectKey): Route {
  // The dot keeps it from being taken for the Fission trigger of the same name.
  return {
    ...toRoute({ namespace, name }, { url: `/${name}/*`, methods: [ANY_METHOD] }),
    key: { namespace, name: `${holder}.sless.io` },
    isDeclared: true,
  };
}

/** A Service that names a route has that one instead, as its function's own. */
export function routesOf(triggers: Trigger[], services: Workload[]): Route[] {
  const stays = ({ metadata }: ApiObject): boolean => !metadata.deletionTimestamp;
  return [
    ...services
      .filter((service) => stays(service) && !service.spec.route)
      .map((service) => ({
        ...routeTo(service.metadata.name, service.metadata),
        replacedBy: routeKey(service.metadata).name,
        isOff: isOff(service, "route"),
      })),
    ...triggers
      .filter((trigger) => stays(trigger) && trigger.spec.type === "http")
      .map(({ metadata, spec }) => routeTo(spec.functionRef, metadata)),
  ];
}

/** A route at `/name` alone would take that path from a function's `/name/…`, so it is a clash too. */
export function heldForms(route: Route): Route[] {
  return [route, { ...route, isPrefix: false }];
}

/** The path at which a Function or a Service answers by itself. */
export function ownPathOf(kind: Kind, { metadata, spec }: Workload): string | undefined {
  if (spec.route) return basePathOf(spec.route);
  return kind === SlessServices ? `/${metadata.name}` : undefined;
}
