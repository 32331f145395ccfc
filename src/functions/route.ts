import { formatKey, type ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { parseTemplate } from "./path-template.ts";

export const httpMethods = [
  "GET",
  "HEAD",
  "POST",
  "PUT",
  "PATCH",
  "DELETE",
  "CONNECT",
  "OPTIONS",
  "TRACE",
] as const;

export type HttpMethod = (typeof httpMethods)[number];

/** The requests that a route matches. */
export interface RoutePattern {
  /** Empty for any host. */
  host: string;
  path: string;
  isPrefix: boolean;
  methods: HttpMethod[];
}

/** What the gateway routes by, whichever object or setting asked for it. */
export interface Route extends RoutePattern {
  /** Names the route in the history and in messages. */
  key: ObjectKey;
  /** The older of two equal routes wins. */
  createdAt?: string;
  /** Also takes the methods that `methods` cannot list, such as PROPFIND. */
  takesAnyMethod: boolean;
  /** It is switched off. It takes no requests, and keeps its path from other routes of the same shape. */
  isOff?: boolean;
  /** A sless.io object asks for it. It may overlap with another route that leads to the same function. */
  isDeclared?: true;
  /** It calls a function by its name, which needs credentials even if that is public. */
  isByName?: true;
  /** A default route answers only while there is no route of this name. */
  replacedBy?: string;
  /** The function sees the whole path, and not only what follows the prefix. */
  keepsPrefix: boolean;
  /** The gateway keeps the function's redirects and cookies under the prefix. */
  isMount: boolean;
  /** Functions in the route's namespace. */
  targets: { name: string; weight: number }[];
  /** Fission's router picks among the targets. */
  isWeighted?: boolean;
  /** Set for a route that Fission's router has too. It returns the path by which that router finds it. */
  routerPath?(path: { raw: string; decoded: string }): string;
}

/** Routes that are known from memory, with their paths as the tenant wrote them. */
export interface RouteSource {
  routesIn(namespace: string): Route[];
  onRoutesChange(listener: (namespace: string) => void): void;
}

function leadsTo({ targets }: Route, name: string | undefined): boolean {
  return targets.length === 1 && targets[0]?.name === name;
}

/** The same for two paths that match the same requests, whatever their variables are called. */
export function shapeOf({ path, isPrefix, host }: RoutePattern): string {
  const parts = parseTemplate(path) ?? [{ text: path }];
  const shape = parts.map((part) => ("text" in part ? part.text : `{${part.pattern ?? "[^/]+"}}`));
  return JSON.stringify([host, isPrefix, shape]);
}

/** Text that the path of every route of this shape contains, which lets a store skip the other routes. */
export function fixedPartOf({ path }: RoutePattern): string {
  return /^[\w/.-]*/.exec(path)?.[0] ?? "";
}

/** Fission accepts a duplicate route and lets either one win, so sless refuses it. */
export function checkRouteIsFree(route: Route, existing: readonly Route[]): void {
  const shape = shapeOf(route);
  for (const held of existing) {
    const shared = held.methods.filter((method) => route.methods.includes(method));
    if (formatKey(held.key) === formatKey(route.key) || shared.length === 0 || shapeOf(held) !== shape)
      continue;
    const name = held.isWeighted ? undefined : held.targets[0]?.name;
    if ((route.isDeclared || held.isDeclared) && leadsTo(route, name)) continue;
    const taken = { methods: shared.join(", "), path: route.path, trigger: formatKey(held.key) };
    throw new Problem(
      "route_taken",
      name ? coded("route_taken_by_function", { ...taken, name }) : coded("route_taken", taken),
    );
  }
}
