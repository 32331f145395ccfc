// Finds the route for a request.

import type { Arrival } from "#gateway/arrival.ts";
import { matchCallPath } from "#gateway/call-path.ts";
import type { Site } from "#gateway/hosts.ts";
import { afterSegments, isSpecializePath, normalisePath, type RequestPath } from "#gateway/path.ts";
import { Refusal } from "#gateway/refusal.ts";
import type { RouteIndex } from "#gateway/route-index.ts";
import type { RouteMatch, RouteTable } from "#gateway/route-table.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

export interface RoutingOptions {
  routes: RouteIndex;
  names: { namespaceMeantBy(spelling: string): string | undefined };
  /** The namespace whose routes also answer without a prefix. */
  rootNamespace?: string;
}

/** A request with its route. */
export interface RoutedRequest {
  arrival: Arrival;
  /** Set on a function's own host. */
  site: Site | undefined;
  match: RouteMatch;
  /** The path that was matched, which has no tenant's prefix. */
  path: RequestPath;
}

function methodNotAllowed(methods: string[], { headers }: Request): Refusal {
  const allow = [...new Set(methods)].join(", ");
  const hint = headers.has("access-control-request-method") ? say("preflight_needs_options") : "";
  return new Refusal("method_not_allowed", say("method_not_allowed", { methods: allow, hint }), { allow });
}

export function noRoute(): Problem {
  return new Problem("not_found", coded("no_function_at_path"));
}

export function findRoute(options: RoutingOptions, arrival: Arrival, site: Site | undefined): RoutedRequest {
  const { request, pathname, hostname } = arrival;
  const whole = normalisePath(pathname);
  const byName = site ? undefined : matchCallPath(request.method, whole, options.names);
  if (byName && isSpecializePath(byName.path)) throw noRoute();
  if (byName) return { arrival, site, match: byName, path: whole };
  const { tables, path } = site
    ? { tables: [options.routes.routesOfSite(site)], path: whole }
    : tablesFor(options, whole);
  const allowed: string[] = [];
  for (const table of tables) {
    const match = table.match(request.method, path, hostname);
    if ("allowed" in match) allowed.push(...match.allowed);
    else if (isSpecializePath(match.path)) throw noRoute();
    else return { arrival, site, match, path };
  }
  throw allowed.length === 0 ? noRoute() : methodNotAllowed(allowed, request);
}

/** Where to look on the shared host, and for what. */
function tablesFor(
  { routes, names, rootNamespace }: RoutingOptions,
  path: RequestPath,
): { tables: RouteTable[]; path: RequestPath } {
  const spelling = /^\/fn\/([^/]*)/.exec(path.decoded)?.[1];
  const namespace = spelling === undefined ? rootNamespace : names.namespaceMeantBy(spelling);
  const tables = namespace ? [routes.routesOf(namespace)] : [];
  if (spelling === undefined) return { tables: [routes.bareRoutes(), ...tables], path };
  return { tables, path: { raw: afterSegments(path.raw, 2), decoded: afterSegments(path.decoded, 2) } };
}
