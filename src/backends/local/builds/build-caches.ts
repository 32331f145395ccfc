import { rename } from "node:fs/promises";
import { join } from "node:path";
import type { Package } from "#backends/fission/objects/kinds.ts";
import type { EngineContext } from "#backends/local/context.ts";
import { CACHE_LIFETIME_MS, MOST_CACHED_FUNCTIONS } from "#languages/build-order.ts";
import type { Informer } from "#store/informer.ts";
import { labels } from "#store/labels.ts";
import { removeTree } from "#support/files.ts";
import { ignoringSystemError } from "#support/problem.ts";

interface Stored {
  path: string;
  expiry: Timer;
}

/**
 * Keeps each function's build cache between its builds. The cache is moved into a build's folder and out again, so it
 * counts against that build's disk limit, and no other build can see it.
 */
export class BuildCaches {
  /** By namespace and then by function, the least recently used first. */
  readonly #stored = new Map<string, Map<string, Stored>>();

  constructor(
    private readonly context: Pick<EngineContext, "runDirectory" | "log">,
    private readonly packages: Informer<Package>,
  ) {
    packages.subscribe(({ namespace }, { before, after }) => {
      const name = before && functionOf(before);
      if (name && !after && !this.#hasFunction(namespace, name)) this.#drop(namespace, name);
    });
  }

  /** Puts the cache at this path for as long as the work lasts. A plain Package has none. */
  async during<T>(owner: Package, path: string, work: () => Promise<T>): Promise<T> {
    const [{ namespace }, name] = [owner.metadata, functionOf(owner)];
    if (!name) return work();
    const stored = this.#take(namespace, name);
    if (stored) await rename(stored, path).catch(ignoringSystemError("ENOENT"));
    try {
      return await work();
    } finally {
      // The build may have left nothing there.
      await this.#keep(namespace, name, path).catch(() => {});
    }
  }

  async #keep(namespace: string, name: string, from: string): Promise<void> {
    const path = join(this.context.runDirectory, `cache-${crypto.randomUUID()}`);
    await rename(from, path);
    this.#drop(namespace, name);
    const expiry = setTimeout(() => this.#drop(namespace, name), CACHE_LIFETIME_MS).unref();
    const own = this.#stored.getOrInsert(namespace, new Map()).set(name, { path, expiry });
    for (const oldest of [...own.keys()].slice(0, -MOST_CACHED_FUNCTIONS)) this.#drop(namespace, oldest);
    if (!this.#hasFunction(namespace, name)) this.#drop(namespace, name);
  }

  #take(namespace: string, name: string): string | undefined {
    const own = this.#stored.get(namespace);
    const stored = own?.get(name);
    clearTimeout(stored?.expiry);
    own?.delete(name);
    if (own?.size === 0) this.#stored.delete(namespace);
    return stored?.path;
  }

  #drop(namespace: string, name: string): void {
    const path = this.#take(namespace, name);
    if (path)
      removeTree(path).catch((err) => this.context.log.warn({ err, path }, "Could not remove a build cache"));
  }

  #hasFunction(namespace: string, name: string): boolean {
    return this.packages.inNamespace(namespace).some((pkg) => functionOf(pkg) === name);
  }
}

function functionOf({ metadata }: Package): string | undefined {
  return metadata.labels?.[labels.function];
}
