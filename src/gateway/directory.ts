import type { Codec } from "#fission/codec.ts";
import type { FissionFunction, HttpTrigger } from "#fission/objects/kinds.ts";
import { routeOf, withPaths } from "#fission/routes.ts";
import type { Mirror } from "#objects/mirror.ts";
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

/** Every tenant's routes and functions, from memory. A table is built when it is first needed. */
export class Directory {
  readonly #tables = new Map<string, RouteTable>();
  #bareTable?: RouteTable;

  constructor(
    private readonly triggers: Mirror<HttpTrigger>,
    private readonly functions: Mirror<FissionFunction>,
    private readonly codec: Codec,
    private readonly adoptions: Adoptions,
  ) {
    const forgetBareRoutes = (): void => {
      this.#bareTable = undefined;
    };
    triggers.subscribe(({ namespace }) => this.#tables.delete(namespace));
    triggers.subscribe(forgetBareRoutes);
    adoptions.onChange(forgetBareRoutes);
  }

  /** Adopted tenants' routes that have no prefix, all in one table. */
  bareRoutes(): RouteTable {
    this.#bareTable ??= new RouteTable(
      this.triggers.all().filter((it) => this.adoptions.includes(it.metadata.namespace) && this.#isBare(it)),
    );
    return this.#bareTable;
  }

  routesOf(namespace: string): RouteTable {
    const known = this.#tables.get(namespace);
    if (known) return known;
    const triggers = this.triggers.inNamespace(namespace);
    if (triggers.length === 0) return noRoutes;
    const table = new RouteTable(
      triggers.map((trigger) => withPaths(trigger, (path) => this.codec.visiblePath(namespace, path))),
    );
    this.#tables.set(namespace, table);
    return table;
  }

  /** The path by which the router finds this trigger. */
  storedPath({ metadata }: HttpTrigger, path: RequestPath): string {
    const stored = this.triggers.get(metadata);
    const isBare = stored && this.#isBare(stored) && !OTHERS_PATHS.test(path.decoded);
    return isBare ? path.raw : this.codec.storedPath(metadata.namespace, path.raw);
  }

  /** Every function that a trigger names, or none if one is missing or expired: Fission drops such a route. */
  functionsOf({ metadata: { namespace }, spec: { functionref } }: HttpTrigger): FissionFunction[] {
    const names =
      functionref.type === "function-weights"
        ? Object.keys(functionref.functionweights ?? {})
        : [functionref.name];
    const found = names.map((name) => this.functions.get({ namespace, name }));
    const isLive = (fn: FissionFunction | undefined): fn is FissionFunction =>
      fn !== undefined && this.adoptions.expiryOf(fn) > Date.now();
    return found.every(isLive) ? found : [];
  }

  #isBare({ metadata, spec }: HttpTrigger): boolean {
    const { path } = routeOf(spec);
    return this.codec.visiblePath(metadata.namespace, path) === path;
  }
}
