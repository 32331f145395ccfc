// A function's own route as its owner writes it, with `/*` and `*`, and as the HTTPTrigger that stands for it.
import { annotations } from "#store/labels.ts";
import { ANY_METHOD, type HttpMethod, httpMethods } from "./objects/constants.ts";
import type { HttpTrigger } from "./objects/kinds.ts";
import { routeOf, validatePath } from "./routes.ts";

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
  if (takesSubpaths(url) && url.includes("{")) return "cannot have both a {variable} and /* at its end";
  return validatePath(url);
}

/** The fields of a trigger's spec that say what it matches. */
export function triggerFieldsOf({ url, methods }: FunctionRoute): Omit<HttpTrigger["spec"], "functionref"> {
  const listed = methods.filter((method) => method !== ANY_METHOD);
  return {
    // Fission 1.27 refuses a prefix trigger that lacks the field.
    relativeurl: takesSubpaths(url) ? "" : url,
    prefix: takesSubpaths(url) ? basePathOf(url) : undefined,
    methods: methods.includes(ANY_METHOD) ? [...httpMethods] : listed,
    method: undefined,
  };
}

/** Fission's triggers can only list the common methods, so `*` is noted beside them. */
export function takesAnyMethod({ metadata, spec }: HttpTrigger): boolean {
  return (
    metadata.annotations?.[annotations.anyMethod] === "true" &&
    routeOf(spec).methods.length === httpMethods.length
  );
}

/** The inverse of `triggerFieldsOf`. It takes the trigger with its path as the owner sees it. */
export function functionRouteOf(trigger: HttpTrigger): FunctionRoute {
  const { path, isPrefix, methods } = routeOf(trigger.spec);
  return {
    url: isPrefix ? path.replace(/\/$/, "") + WILDCARD : path,
    methods: takesAnyMethod(trigger) ? [ANY_METHOD] : methods,
    ...(trigger.metadata.annotations?.[annotations.chosenMethods] === "true" && { hasChosenMethods: true }),
  };
}
