// Picks the function and the version to call, and decides whether the call must go through Fission's public router.

import type { Route } from "#functions/route.ts";
import { afterSegments, normalisePath } from "#gateway/path.ts";
import type { RouteIndex } from "#gateway/route-index.ts";
import type { FunctionSource, IndexedFunction } from "#invocation/function-index.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { pickShare } from "#invocation/serving.ts";
import type { ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { RoutedRequest } from "./routing.ts";

/** The target with most weight. A call is recorded under it if the runner cannot tell which one answered. */
export function targetOf({ key: { namespace }, targets }: Route): ObjectKey {
  const { name } = targets.reduce((heaviest, target) =>
    target.weight > heaviest.weight ? target : heaviest,
  );
  return { namespace, name };
}

/**
 * Picks the version here, since how a body is passed on depends on its style. `aside` is its workload, unless it is the
 * live one. Which function a weighted route leads to is not known here.
 */
export function versionFor(
  functions: FunctionSource,
  route: Route,
  target: ObjectKey,
): { fn?: IndexedFunction; aside?: string } {
  const live = route.isWeighted ? undefined : functions.get(target);
  const aside = pickShare(live?.serving)?.workload;
  return { fn: aside ? functions.get({ ...target, name: aside }) : live, aside };
}

/** Fission's router picks the function of a weighted route, so that its canaries can count the answers. */
export function weightsOf({ key, targets, isWeighted }: Route): InvokeRequest["weighted"] {
  if (!isWeighted) return undefined;
  return { route: key, weights: Object.fromEntries(targets.map(({ name, weight }) => [name, weight])) };
}

/**
 * Weights need the public router. So does a cross-origin call of a function with no adapter of this release, since
 * the internal router strips its CORS headers.
 */
export function routerPathOf(
  routed: RoutedRequest,
  fn: IndexedFunction | undefined,
  routes: RouteIndex,
): string | undefined {
  const { arrival, match, path } = routed;
  const { routerPath, isWeighted } = match.route;
  if (!routerPath || !(isWeighted || (!fn?.style && arrival.request.headers.has("origin")))) return undefined;
  // The router matches the path again, decoded, and could then find another route.
  const hasHiddenSlash = /%2f/i.test(path.raw);
  if (isWeighted && hasHiddenSlash) throw new Problem("bad_request", coded("weighted_path_has_slash"));
  const whole = routerPath(path);
  return isWeighted || (!hasHiddenSlash && isOnlyMatch(routed, whole, routes))
    ? whole + arrival.search
    : undefined;
}

/** Before 1.26 the router gives a path that two routes match to either, and one of them may be private. */
function isOnlyMatch(
  { match: { route, method } }: RoutedRequest,
  whole: string,
  routes: RouteIndex,
): boolean {
  const path = normalisePath(whole.startsWith("/fn/") ? afterSegments(whole, 2) : whole);
  const isListed = (route.methods as string[]).includes(method);
  return isListed && !route.host && routes.routesOf(route.key.namespace).countMatches(method, path) === 1;
}
