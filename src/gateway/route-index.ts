import type { Route, RouteSource } from "#functions/route.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { RouteTable } from "./route-table.ts";

const noRoutes = new RouteTable([]);

export interface RouteIndexOptions {
  sources: RouteSource[];
  functions: FunctionSource;
  /** Routes that answer without a tenant's prefix. */
  bareRoutes(): Route[];
}

/** Every tenant's routes, from memory. A table is built when it is first needed. */
export class RouteIndex {
  readonly #tables = new Map<string, RouteTable>();
  #bareTable?: RouteTable;

  constructor(private readonly options: RouteIndexOptions) {
    for (const source of options.sources)
      source.onRoutesChange((namespace) => {
        this.#tables.delete(namespace);
        this.#bareTable = undefined;
      });
  }

  bareRoutes(): RouteTable {
    this.#bareTable ??= new RouteTable(this.options.bareRoutes());
    return this.#bareTable;
  }

  routesOf(namespace: string): RouteTable {
    const known = this.#tables.get(namespace);
    if (known) return known;
    const all = this.options.sources.flatMap((source) => source.routesIn(namespace));
    const names = new Set(all.map(({ key }) => key.name));
    const routes = all.filter(({ replacedBy }) => !replacedBy || !names.has(replacedBy));
    if (routes.length === 0) return noRoutes;
    const table = new RouteTable(routes);
    this.#tables.set(namespace, table);
    return table;
  }

  /** Who may call the route. It is `none` if a target is missing or expired, since Fission drops such a route. */
  accessTo({ key: { namespace }, targets }: Route): "public" | "private" | "none" {
    let isPrivate = false;
    for (const { name } of targets) {
      const fn = this.options.functions.get({ namespace, name });
      if (!fn || fn.isJob || fn.expiry <= Date.now()) return "none";
      isPrivate ||= fn.isPrivate;
    }
    if (targets.length === 0) return "none";
    return isPrivate ? "private" : "public";
  }
}
