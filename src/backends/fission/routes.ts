import { formatKey, type ObjectStore } from "#store/store.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { HttpMethod } from "./objects/constants.ts";
import { type HttpTrigger, HttpTriggers } from "./objects/kinds.ts";

/** What a trigger matches, with Fission's rules of precedence between its fields applied. */
export interface Route {
  path: string;
  isPrefix: boolean;
  methods: HttpMethod[];
  host: string;
}

export function routeOf({
  prefix,
  relativeurl = "",
  method,
  methods = [],
  host = "",
}: Omit<HttpTrigger["spec"], "functionref">): Route {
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

export type TemplatePart = { text: string } | { variable: string; pattern?: string };

/** Splits `/users/{id:[0-9]+}` into text and variables. Answers undefined if the braces do not pair. */
export function parseTemplate(path: string): TemplatePart[] | undefined {
  // A variable's pattern may hold one more level of braces, as in {year:[0-9]{4}}.
  const pieces = path.split(/(\{(?:[^{}]|\{[^{}]*\})*\})/);
  const parts: TemplatePart[] = [];
  for (const [index, piece] of pieces.entries()) {
    if (index % 2 === 1) {
      const [variable = "", ...pattern] = piece.slice(1, -1).split(":");
      parts.push({ variable, pattern: pattern.length > 0 ? pattern.join(":") : undefined });
    } else if (/[{}]/.test(piece)) return undefined;
    else if (piece !== "") parts.push({ text: piece });
  }
  return parts;
}

const LONGEST_PATH = 512;

/** What is wrong with a route's path on any Fission, if anything is. */
export function validatePath(path: string): string | undefined {
  if (!path.startsWith("/")) return 'must start with "/"';
  if (path.length > LONGEST_PATH) return `must be at most ${LONGEST_PATH} characters long`;
  const parts = parseTemplate(path);
  if (!parts) return "has a brace without its pair";

  const text = parts.map((part) => ("text" in part ? part.text : "x")).join("");
  if (/[\s?#%\\\p{Cc}\p{Cs}]/u.test(text)) return "must be a plain path, without white space, ?, #, % or \\";
  if (/\/\/|\/\.\.?(\/|$)/.test(text)) return 'must not contain "//", or "." or ".." as a segment';
  return parts.map((part) => ("variable" in part ? validateRouteVariable(part) : undefined)).find(Boolean);
}

/** The timer appends it to the function's internal route, from which `..` would lead to another's. */
export function validateSubpath(subpath: string): string | undefined {
  const [path = ""] = subpath.split("?");
  return validatePath(path.startsWith("/") ? path : `/${path}`);
}

function validateRouteVariable({
  variable,
  pattern,
}: {
  variable: string;
  pattern?: string;
}): string | undefined {
  if (!/^[\w-]+$/.test(variable)) return `has a variable named "${variable}"; use letters, digits, - and _`;
  if (pattern === undefined) return undefined;
  if (pattern === "") return `has an empty pattern for {${variable}}`;
  const outsideClasses = pattern.replace(/\\.|\[(?:\\.|[^\]])*\]/g, "");
  if (/\((?!\?)|\(\?P?</.test(outsideClasses)) {
    return `has a capturing group in {${variable}}, which would crash Fission's router; write (?:…)`;
  }
  return undefined;
}

/** The same for two paths that match the same requests, whatever their variables are called. */
export function shapeOf({ path, isPrefix, host }: Route): string {
  const parts = parseTemplate(path) ?? [{ text: path }];
  const shape = parts.map((part) => ("text" in part ? part.text : `{${part.pattern ?? "[^/]+"}}`));
  return JSON.stringify([host, isPrefix, shape]);
}

/** The triggers that share a route table with this namespace's: its own, or else all that we may see. */
export async function listRivals(
  store: ObjectStore,
  namespace: string,
  separated: boolean,
): Promise<HttpTrigger[]> {
  try {
    return (await store.list(HttpTriggers, separated ? { namespace } : {})).items;
  } catch (error) {
    if (separated || !isProblem(error, "forbidden")) throw error;
    return listRivals(store, namespace, true);
  }
}

/** Fission accepts a duplicate route and lets either trigger win, so we refuse it. */
export function checkRouteIsFree(trigger: HttpTrigger, existing: readonly HttpTrigger[]): void {
  const route = routeOf(trigger.spec);
  const shape = shapeOf(route);
  for (const holder of existing) {
    if (formatKey(holder.metadata) === formatKey(trigger.metadata) || holder.metadata.deletionTimestamp)
      continue;
    const held = routeOf(holder.spec);
    const shared = held.methods.filter((method) => route.methods.includes(method));
    if (shared.length === 0 || shapeOf(held) !== shape) continue;
    const { name } = holder.spec.functionref;
    throw new Problem(
      "route_taken",
      `${shared.join(", ")} ${route.path} is already served by the trigger ${formatKey(holder.metadata)}` +
        `${name ? ` for the function ${name}` : ""}. Choose another path or method, or free the route first.`,
    );
  }
}
