import type { Codec } from "#fission/codec.ts";
import { expiryOf } from "#fission/marks.ts";
import type { FissionFunction, HttpTrigger } from "#fission/objects/kinds.ts";
import { withPaths } from "#fission/routes.ts";
import type { Mirror } from "#objects/mirror.ts";
import { RouteTable } from "./route-table.ts";

const noRoutes = new RouteTable([]);

/** Every tenant's routes and functions, from memory. A table is built when it is first needed. */
export class Directory {
  readonly #tables = new Map<string, RouteTable>();

  constructor(
    private readonly triggers: Mirror<HttpTrigger>,
    private readonly functions: Mirror<FissionFunction>,
    private readonly codec: Codec,
  ) {
    triggers.subscribe(({ namespace }) => this.#tables.delete(namespace));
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

  storedPath(namespace: string, path: string): string {
    return this.codec.storedPath(namespace, path);
  }

  /** Every function that a trigger names, or none if one is missing or expired: Fission drops such a route. */
  functionsOf({ metadata: { namespace }, spec: { functionref } }: HttpTrigger): FissionFunction[] {
    const names =
      functionref.type === "function-weights"
        ? Object.keys(functionref.functionweights ?? {})
        : [functionref.name];
    const found = names.map((name) => this.functions.get({ namespace, name }));
    return found.every(isLive) ? found : [];
  }
}

function isLive(fn: FissionFunction | undefined): fn is FissionFunction {
  return fn !== undefined && expiryOf(fn) > Date.now();
}
