import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { routeOf } from "#backends/fission/routes.ts";
import { shapeOf } from "#functions/route.ts";
import { formatKey } from "#store/store.ts";
import { isBare } from "#tenants/tenant-prefixing.ts";

export interface BareRoute {
  /** As `namespace/name`. */
  trigger: string;
  path: string;
  methods: string[];
  /** Where it answers in any case. */
  prefixedPath: string;
  /** Why the bare path is not, or not wholly, this trigger's. */
  collision?: string;
}

/** The routes that have no tenant's prefix, oldest first, as the gateway ranks them. */
export function bareRoutesOf(triggers: HttpTrigger[], isReserved: (path: string) => boolean): BareRoute[] {
  const age = ({ metadata: { creationTimestamp, name, namespace } }: HttpTrigger): string =>
    `${creationTimestamp} ${name} ${namespace}`;
  const bare = triggers.filter(isBare).sort((a, b) => (age(a) < age(b) ? -1 : 1));
  const byShape = Map.groupBy(bare, ({ spec }) => shapeOf(routeOf(spec)));
  return bare.map((trigger) => {
    const { path, methods } = routeOf(trigger.spec);
    const alike = byShape.get(shapeOf(routeOf(trigger.spec))) ?? [];
    return {
      trigger: formatKey(trigger.metadata),
      path,
      methods,
      prefixedPath: `/fn/${trigger.metadata.namespace}${path}`,
      collision: isReserved(path) ? "the path is the platform's own" : collisionAmong(alike, trigger),
    };
  });
}

function collisionAmong(alike: HttpTrigger[], trigger: HttpTrigger): string | undefined {
  const sharedWith = (other: HttpTrigger): string[] =>
    routeOf(other.spec).methods.filter((method) => routeOf(trigger.spec).methods.includes(method));
  const rival = alike.find(
    (other) => other.metadata.namespace !== trigger.metadata.namespace && sharedWith(other).length > 0,
  );
  if (!rival) return undefined;
  const [methods, other] = [sharedWith(rival).join(", "), formatKey(rival.metadata)];
  // Weights are the router's work, and the router knows a trigger by its path alone.
  if (trigger.spec.functionref.type === "function-weights")
    return `it is weighted, so Fission may send its ${methods} to ${other} by either path: change one of them`;
  return alike.indexOf(rival) < alike.indexOf(trigger) ? `${methods} goes to the older ${other}` : undefined;
}
