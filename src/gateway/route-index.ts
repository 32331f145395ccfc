import type { FissionFunction, HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { routeOf, withPaths } from "#backends/fission/routes.ts";
import type { TenantPrefixing } from "#backends/fission/tenant-prefixing.ts";
import type { Informer } from "#store/informer.ts";
import type { ApiObject, ObjectKey } from "#store/store.ts";
import type { RequestPath } from "./path.ts";
import { RouteTable } from "./route-table.ts";

const noRoutes = new RouteTable([]);

/** Where the router keeps other tenants' routes, and every function. */
const OTHERS_PATHS = /^\/(fn|fission-function)\//;

/** What differs for tenants that were adopted from an earlier tool. */
export interface Adoptions {
  includes(namespace: string): boolean;
  /** In milliseconds since the epoch, for any tenant's function. */
  expiryOf(fn: FissionFunction): number;
  onChange(listener: () => void): void;
}

/** The functions of the sless API, which need none of Fission's objects to be found. */
export interface OwnRoutes {
  /** With their paths as the tenant sees them. */
  routesIn(namespace: string): HttpTrigger[];
  find(key: ObjectKey): { object: ApiObject } | undefined;
  onChange(listener: (key: ObjectKey) => void): void;
}

interface Sources {
  triggers: Informer<HttpTrigger>;
  functions: Informer<FissionFunction>;
  own: OwnRoutes;
}

/** Every tenant's routes and functions, from memory. A table is built when it is first needed. */
export class RouteIndex {
  readonly #tables = new Map<string, RouteTable>();
  #bareTable?: RouteTable;

  constructor(
    private readonly sources: Sources,
    private readonly prefixing: TenantPrefixing,
    private readonly adoptions: Adoptions,
  ) {
    const { triggers, own } = sources;
    const forgetBareRoutes = (): void => {
      this.#bareTable = undefined;
    };
    triggers.subscribe(({ namespace }) => this.#tables.delete(namespace));
    own.onChange(({ namespace }) => this.#tables.delete(namespace));
    triggers.subscribe(forgetBareRoutes);
    adoptions.onChange(forgetBareRoutes);
  }

  /** Adopted tenants' routes that have no prefix, all in one table. */
  bareRoutes(): RouteTable {
    this.#bareTable ??= new RouteTable(
      this.sources.triggers
        .all()
        .filter((it) => this.adoptions.includes(it.metadata.namespace) && this.#isBare(it)),
    );
    return this.#bareTable;
  }

  routesOf(namespace: string): RouteTable {
    const known = this.#tables.get(namespace);
    if (known) return known;
    const { triggers, own } = this.sources;
    const routes = [
      ...triggers
        .inNamespace(namespace)
        .map((trigger) => withPaths(trigger, (path) => this.prefixing.visiblePath(namespace, path))),
      ...own.routesIn(namespace),
    ];
    if (routes.length === 0) return noRoutes;
    const table = new RouteTable(routes);
    this.#tables.set(namespace, table);
    return table;
  }

  /** The path by which the router finds this trigger. */
  storedPath({ metadata }: HttpTrigger, path: RequestPath): string {
    const stored = this.sources.triggers.get(metadata);
    const isBare = stored && this.#isBare(stored) && !OTHERS_PATHS.test(path.decoded);
    return isBare ? path.raw : this.prefixing.storedPath(metadata.namespace, path.raw);
  }

  /** Every function that a trigger names, or none if one is missing or expired: Fission drops such a route. */
  functionsOf({ metadata: { namespace }, spec: { functionref } }: HttpTrigger): ApiObject[] {
    const names =
      functionref.type === "function-weights"
        ? Object.keys(functionref.functionweights ?? {})
        : [functionref.name];
    const found = names.map((name) => this.#live({ namespace, name }));
    return found.every((fn) => fn !== undefined) ? found : [];
  }

  #live(key: ObjectKey): ApiObject | undefined {
    const fn = this.sources.functions.get(key);
    if (!fn) return this.sources.own.find(key)?.object;
    return this.adoptions.expiryOf(fn) > Date.now() ? fn : undefined;
  }

  #isBare({ metadata, spec }: HttpTrigger): boolean {
    const { path } = routeOf(spec);
    return this.prefixing.visiblePath(metadata.namespace, path) === path;
  }
}
