import { httpMethods, type Route, type RoutePattern } from "#functions/route.ts";
import { annotations, isPlatformMade } from "#store/labels.ts";
import type { ListOptions, ObjectStore } from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import { isProblem } from "#support/problem.ts";
import { type HttpTrigger, HttpTriggers } from "./objects/kinds.ts";

/** What a trigger matches, with Fission's rules of precedence between its fields applied. */
export function routeOf(spec: Omit<HttpTrigger["spec"], "functionref">): RoutePattern {
  const { prefix, relativeurl = "", method, methods = [], host = "" } = spec;
  return {
    path: prefix || relativeurl,
    isPrefix: Boolean(prefix),
    methods: [...new Set(method ? [...methods, method] : methods)],
    host,
  };
}

/** A copy of the trigger with its path rewritten, in whichever field holds it. */
export function withPaths(trigger: HttpTrigger, rewrite: (path: string) => string): HttpTrigger {
  const spec = { ...trigger.spec };
  if (spec.relativeurl) spec.relativeurl = rewrite(spec.relativeurl);
  if (spec.prefix) spec.prefix = rewrite(spec.prefix);
  return { ...trigger, spec };
}

/** Fission's triggers can only list the common methods, so `*` is noted beside them. */
export function takesAnyMethod({ metadata, spec }: HttpTrigger): boolean {
  return (
    metadata.annotations?.[annotations.anyMethod] === "true" &&
    routeOf(spec).methods.length === httpMethods.length
  );
}

export function routeOfTrigger(trigger: HttpTrigger): Route {
  const { metadata, spec } = trigger;
  const { type, name, functionweights } = spec.functionref;
  const weights = type === "function-weights" ? (functionweights ?? {}) : { [name]: 1 };
  return {
    ...routeOf(spec),
    key: { namespace: metadata.namespace, name: metadata.name },
    createdAt: metadata.creationTimestamp,
    takesAnyMethod: takesAnyMethod(trigger),
    isOff: isOff(trigger, "route"),
    keepsPrefix: spec.keepPrefix ?? false,
    // Plain triggers behave as they do on Fission.
    isMount: Boolean(spec.prefix) && isPlatformMade(trigger),
    targets: Object.entries(weights).map(([name, weight]) => ({ name, weight })),
    isWeighted: type === "function-weights",
  };
}

/** The routes that compete with this namespace's: its own on a platform, and else all that we may see. */
export async function listRivals(
  store: ObjectStore,
  selection: ListOptions,
  separated: boolean,
): Promise<Route[]> {
  try {
    const { items } = await store.list(HttpTriggers, separated ? selection : {});
    return items.filter(({ metadata }) => !metadata.deletionTimestamp).map(routeOfTrigger);
  } catch (error) {
    if (separated || !isProblem(error, "forbidden")) throw error;
    return listRivals(store, selection, true);
  }
}
