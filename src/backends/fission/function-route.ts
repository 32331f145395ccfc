// A function's own route as the HTTPTrigger that stands for it.
import { ANY_METHOD, basePathOf, type FunctionRoute, takesSubpaths } from "#functions/function-route.ts";
import { httpMethods } from "#functions/route.ts";
import { annotations } from "#store/labels.ts";
import type { HttpTrigger } from "./objects/kinds.ts";
import { routeOf, takesAnyMethod } from "./routes.ts";

/** The fields of a trigger's spec that say what it matches. */
export function triggerFieldsOf({ url, methods }: FunctionRoute): Omit<HttpTrigger["spec"], "functionref"> {
  return {
    // Fission 1.27 refuses a prefix trigger that lacks the field.
    relativeurl: takesSubpaths(url) ? "" : url,
    prefix: takesSubpaths(url) ? basePathOf(url) : undefined,
    methods: methods.includes(ANY_METHOD)
      ? [...httpMethods]
      : methods.filter((method) => method !== ANY_METHOD),
    method: undefined,
  };
}

/** The inverse of `triggerFieldsOf`. It takes the trigger with its path as the owner sees it. */
export function functionRouteOf(trigger: HttpTrigger): FunctionRoute {
  const { path, isPrefix, methods } = routeOf(trigger.spec);
  return {
    url: isPrefix ? `${path.replace(/\/$/, "")}/*` : path,
    methods: takesAnyMethod(trigger) ? [ANY_METHOD] : methods,
    ...(trigger.metadata.annotations?.[annotations.chosenMethods] === "true" && { hasChosenMethods: true }),
  };
}
