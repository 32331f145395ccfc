import type { Route, RouteSource } from "#functions/route.ts";
import type { Site } from "./hosts.ts";
import { ownHostRoutes } from "./own-host-routes.ts";
import { RouteTable } from "./route-table.ts";

const noRoutes = new RouteTable([]);

export interface RouteIndexOptions {
  sources: RouteSource[];
  /** Routes that answer without a tenant's prefix. */
  bareRoutes(): Route[];
}

/** Every tenant's routes, from memory. A table is built when it is first needed. */
export class RouteIndex {
  readonly #tables = new Map<string, RouteTable>();
  readonly #siteTables = new Map<string, Map<string, RouteTable>>();
  #bareTable?: RouteTable;

  constructor(private readonly options: RouteIndexOptions) {
    this.onChange((namespace) => {
      this.#tables.delete(namespace);
      this.#siteTables.delete(namespace);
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
    const routes = this.routesIn(namespace);
    return routes.length === 0 ? noRoutes : this.#tables.getOrInsert(namespace, new RouteTable(routes));
  }

  /** The routes that a function has on its own host. */
  routesOfSite({ namespace, label }: Site): RouteTable {
    let tables = this.#siteTables.get(namespace);
    if (!tables) {
      const sites = ownHostRoutes(this.routesIn(namespace));
      tables = new Map(sites.entries().map(([label, routes]) => [label, new RouteTable(routes)]));
      // Callers choose the namespace, so an empty one is not remembered.
      if (tables.size > 0) this.#siteTables.set(namespace, tables);
    }
    return tables.get(label) ?? noRoutes;
  }

  onChange(listener: (namespace: string) => void): void {
    for (const source of this.options.sources) source.onRoutesChange(listener);
  }

  routesIn(namespace: string): Route[] {
    const all = this.options.sources.flatMap((source) => source.routesIn(namespace));
    const names = new Set(all.map(({ key }) => key.name));
    return all.filter(({ replacedBy }) => !replacedBy || !names.has(replacedBy));
  }
}
