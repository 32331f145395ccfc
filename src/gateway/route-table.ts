import { parseTemplate } from "#functions/path-template.ts";
import type { Route } from "#functions/route.ts";
import { afterSegments, type RequestPath } from "./path.ts";

export interface RouteMatch {
  route: Route;
  /** The method that the function sees, which for a HEAD on a route with only GET is GET. */
  method: string;
  /** The path that the function sees. */
  path: string;
  parameters: [name: string, value: string][];
}

interface Entry extends Route {
  expression: RegExp;
  variables: string[];
}

/** One tenant's routes. The most specific wins: plain paths, then templates, then the longest prefix. */
export class RouteTable {
  /** By the first segment of their path, or under nothing if that is not fixed. */
  readonly #routes: Map<string | undefined, Route[]>;
  /** Compiled when a request first needs them, so that a change of one route does not cost as much as all. */
  readonly #entries = new Map<string | undefined, Entry[]>();

  constructor(routes: readonly Route[]) {
    this.#routes = Map.groupBy(routes, ({ path }) => {
      const segment = firstSegmentOf(path);
      return segment === "" || segment.includes("{") ? undefined : segment;
    });
  }

  /** The route for this request, or else the methods that its path does allow. */
  match(method: string, path: RequestPath, host: string): RouteMatch | { allowed: string[] } {
    const allowed: string[] = [];
    for (const entry of this.#candidatesFor(path.decoded)) {
      const found = (!entry.host || entry.host === host) && this.#find(entry, method, path);
      if (!found) continue;
      if (takes(entry, method)) return matchOf(entry, method, path, found);
      if (method === "HEAD" && takes(entry, "GET") && !this.#hasHeadRouteBeside(entry, path))
        return matchOf(entry, "GET", path, found);
      allowed.push(...entry.methods, ...(takes(entry, "GET") ? ["HEAD"] : []));
    }
    return { allowed: [...new Set(allowed)] };
  }

  get isEmpty(): boolean {
    return this.#routes.values().every((routes) => routes.every(({ isOff }) => isOff));
  }

  /** How many routes could take this request, whichever of them wins. */
  countMatches(method: string, { decoded }: RequestPath): number {
    return this.#candidatesFor(decoded).filter(
      (entry) => takes(entry, method) && entry.expression.test(decoded),
    ).length;
  }

  #find(entry: Entry, method: string, { decoded }: RequestPath): RegExpExecArray | null {
    const found = entry.isOff ? null : entry.expression.exec(decoded);
    return found && entry.isWeighted && this.#isBehindOffRoute(entry, method, decoded) ? null : found;
  }

  /** Fission's router matches a weighted route's request again, and knows nothing of switches. */
  #isBehindOffRoute(entry: Entry, method: string, decoded: string): boolean {
    const candidates = this.#candidatesFor(decoded);
    const methods = method === "HEAD" ? [method, "GET"] : [method];
    return candidates
      .slice(0, candidates.indexOf(entry))
      .some(
        (other) =>
          other.isOff &&
          other.routerPath &&
          methods.some((it) => takes(other, it)) &&
          other.expression.test(decoded),
      );
  }

  #hasHeadRouteBeside({ expression, host }: Entry, { decoded }: RequestPath): boolean {
    return this.#candidatesFor(decoded).some(
      (other) =>
        !other.isOff &&
        takes(other, "HEAD") &&
        other.host === host &&
        other.expression.source === expression.source,
    );
  }

  #candidatesFor(path: string): Entry[] {
    const first = firstSegmentOf(path);
    const segment = this.#routes.has(first) ? first : undefined;
    return this.#entries.getOrInsertComputed(segment, () =>
      [...new Set([segment, undefined])]
        .flatMap((it) => this.#routes.get(it) ?? [])
        .flatMap(entryOf)
        .sort(byPrecedence),
    );
  }
}

function firstSegmentOf(path: string): string {
  const end = path.indexOf("/", 1);
  return end === -1 ? path.slice(1) : path.slice(1, end);
}

function takes(entry: Entry, method: string): boolean {
  return entry.takesAnyMethod || (entry.methods as string[]).includes(method);
}

function entryOf(route: Route): Entry[] {
  const parts = parseTemplate(route.path);
  if (!parts) return [];
  const source = parts.map((part) =>
    "text" in part ? RegExp.escape(part.text) : `(${part.pattern ?? "[^/]+"})`,
  );
  const variables = parts.flatMap((part) => ("variable" in part ? [part.variable] : []));
  // The prefix /a takes /a and /a/…, but not /ab.
  const prefixEnd = route.path.endsWith("/") ? "" : "(?=/|$)";
  try {
    return [
      {
        ...route,
        variables,
        expression: new RegExp(`^${source.join("")}${route.isPrefix ? prefixEnd : "$"}`),
      },
    ];
  } catch {
    // A pattern that only Go can read must not take the tenant's other routes with it.
    return [];
  }
}

function byPrecedence(a: Entry, b: Entry): number {
  const age = ({ createdAt, key }: Entry): string => `${createdAt} ${key.name} ${key.namespace}`;
  const fixedText = ({ path }: Entry): number => path.replace(/\{.*?\}+/g, "").length;
  const isPlain = ({ isPrefix, variables }: Entry): number => Number(!isPrefix && variables.length === 0);
  return (
    isPlain(b) - isPlain(a) ||
    Number(Boolean(b.host)) - Number(Boolean(a.host)) ||
    Number(a.isPrefix) - Number(b.isPrefix) ||
    fixedText(b) - fixedText(a) ||
    (age(a) < age(b) ? -1 : 1)
  );
}

function matchOf(route: Entry, method: string, { raw }: RequestPath, found: RegExpExecArray): RouteMatch {
  const parameters = route.variables.map((name, index): [string, string] => [
    name,
    decodeURIComponent(found[index + 1] ?? ""),
  ]);
  if (!route.isPrefix) return { route, method, path: "/", parameters };
  const segments = found[0].split("/").filter(Boolean).length;
  return { route, method, path: route.keepsPrefix ? raw : afterSegments(raw, segments), parameters };
}
