// A function's own route as its owner writes it, with `/*` and `*`.

import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { validatePath } from "./path-template.ts";
import { type HttpMethod, httpMethods, type Route } from "./route.ts";

/** Stands for every method. */
export const ANY_METHOD = "*";

export interface FunctionRoute {
  url: string;
  methods: (HttpMethod | typeof ANY_METHOD)[];
  /** Set where the owner named methods that are the default ones too, so that they outlast a change of path. */
  hasChosenMethods?: true;
}

const WILDCARD = "/*";

export function takesSubpaths(url: string): boolean {
  return url.endsWith(WILDCARD);
}

/** The path at which a route starts to answer: `/shop` for `/shop/*`. */
export function basePathOf(url: string): string {
  return takesSubpaths(url) ? url.slice(0, -WILDCARD.length) || "/" : url;
}

/** What is wrong with the path of a function's route, if anything is. */
export function validateFunctionUrl(url: string): string | undefined {
  // Fission's router strips a prefix as plain text, so the code would get the whole path.
  if (takesSubpaths(url) && url.includes("{"))
    return say("route_variable_and_wildcard", { variable: "{variable}" });
  return validatePath(url);
}

export function routeKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: `${name}-route` };
}

export function toRoute(fn: ObjectKey, { url, methods }: FunctionRoute): Route {
  const takesAnyMethod = methods.includes(ANY_METHOD);
  return {
    key: routeKey(fn),
    host: "",
    path: basePathOf(url),
    isPrefix: takesSubpaths(url),
    methods: takesAnyMethod ? [...httpMethods] : methods.filter((method) => method !== ANY_METHOD),
    takesAnyMethod,
    keepsPrefix: false,
    isMount: takesSubpaths(url),
    targets: [{ name: fn.name, weight: 1 }],
  };
}
