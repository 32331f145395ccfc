import type { Codec } from "#fission/codec.ts";
import { expiryOf } from "#fission/marks.ts";
import type { FissionFunction, HttpTrigger } from "#fission/objects/kinds.ts";
import { withPaths } from "#fission/routes.ts";
import type { Mirror } from "#objects/mirror.ts";
import type { ObjectKey } from "#objects/store.ts";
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

  functionNamed(key: ObjectKey): FissionFunction | undefined {
    const fn = this.functions.get(key);
    return fn && expiryOf(fn) > Date.now() ? fn : undefined;
  }
}
