// The route that the console API gives a function: the one that was asked for, or else a default.

import { ANY_METHOD, type FunctionRoute, takesSubpaths } from "#functions/function-route.ts";
import { httpMethods } from "#functions/route.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import type { FunctionView } from "./function-view.ts";

type Routes = Pick<FunctionSpec, "route" | "appRoute">;
type Methods = FunctionRoute["methods"];

/** The routes of a function whose owner named none. Which applies is known once its code has loaded. */
export function defaultRoutes(name: string, methods?: Methods): Routes {
  return { route: routeAt(`/${name}`, methods), appRoute: routeAt(`/${name}/*`, methods) };
}

/** Lets new code have all paths if it proves to be an app, unless the function's route was moved. */
export function withAppRoute(name: string, settings: FunctionSpec): FunctionSpec {
  const { route, managedBy } = settings;
  // A tool such as Terraform names every route, even the one that looks like the default.
  if (managedBy || route?.url !== `/${name}`) return settings;
  return { ...settings, appRoute: defaultRoutes(name, chosenMethods(route)).appRoute };
}

/** The routes after a request, in which a null `route` removes the route. */
export function amendedRoutes(
  { route, appRoute }: Routes,
  { route: url, methods }: { route?: string | null; methods?: Methods },
): Routes {
  if (url === null) return { route: undefined, appRoute: undefined };
  if (url !== undefined) return { route: routeAt(url, methods ?? chosenMethods(route)), appRoute: undefined };
  const withMethods = (present?: FunctionRoute): FunctionRoute | undefined =>
    present && methods ? routeAt(present.url, methods) : present;
  return { route: withMethods(route), appRoute: withMethods(appRoute) };
}

/** The routes of a copy, with the original's methods. A null `url` asks for none. */
export function routesOfCopy(
  original: FunctionView,
  own: Routes,
  { name, url }: { name: string; url?: string | null },
): Routes {
  // Unasked, a copy does not open what the original has closed.
  if (url === null || (url === undefined && original.route_off))
    return { route: undefined, appRoute: undefined };
  const shown = routeIn(original);
  if (url !== undefined) {
    const like = original.kind === "plain" ? shown : (own.route ?? shown);
    return { route: { methods: defaultMethods(url), ...like, url }, appRoute: undefined };
  }
  const moved = (present?: FunctionRoute): FunctionRoute | undefined =>
    present && { ...present, url: takesSubpaths(present.url) ? `/${name}/*` : `/${name}` };
  // An HTTPTrigger that was made apart from the function may guard it by its host or its path.
  const declared = original.httptrigger === null ? shown : undefined;
  return { route: moved(own.route ?? declared), appRoute: moved(own.appRoute) };
}

/** The route that a function shows, whichever door gave it that. */
function routeIn({ route, is_prefix, methods }: FunctionView): FunctionRoute | undefined {
  if (route === null) return undefined;
  return {
    url: is_prefix && !takesSubpaths(route) ? `${route}/*` : route,
    methods: methods.length === httpMethods.length ? [ANY_METHOD] : (methods as Methods),
  };
}

function routeAt(url: string, methods: Methods | undefined): FunctionRoute {
  if (!methods) return { url, methods: defaultMethods(url) };
  return hasDefaultMethods({ url, methods }) ? { url, methods, hasChosenMethods: true } : { url, methods };
}

function defaultMethods(url: string): Methods {
  return takesSubpaths(url) ? [ANY_METHOD] : ["GET", "POST"];
}

function hasDefaultMethods({ url, methods }: FunctionRoute): boolean {
  return new Set(methods).symmetricDifference(new Set(defaultMethods(url))).size === 0;
}

/** A route's methods, if its owner named them. */
function chosenMethods(route: FunctionRoute | undefined): Methods | undefined {
  return route && (route.hasChosenMethods || !hasDefaultMethods(route)) ? route.methods : undefined;
}
