import { backoff, pause } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { isProblem } from "#support/problem.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore, Selection } from "./store.ts";

export interface InformerOptions<T> extends Selection, Background {
  /** Drops what need not stay in memory, such as a Package's code. */
  trim?: (object: T) => T;
}

/** `after` is missing for a deletion, and `before` for an addition. */
export type InformerListener<T> = (key: ObjectKey, change: { before?: T; after?: T }) => void;

/**
 * An in-memory copy of one kind, fed by a watch. It keeps answering from what it has while the store is
 * away. Its objects are shared: never edit one.
 */
export class Informer<T extends ApiObject> {
  readonly #namespaces = new Map<string, Map<string, T>>();
  readonly #listeners: InformerListener<T>[] = [];

  private constructor(
    private readonly store: ObjectStore,
    private readonly kind: Kind<T>,
    private readonly options: InformerOptions<T>,
  ) {}

  /** Resolves once the copy is complete, and follows the store until the signal aborts. */
  static async start<T extends ApiObject>(
    store: ObjectStore,
    kind: Kind<T>,
    options: InformerOptions<T>,
  ): Promise<Informer<T>> {
    const informer = new Informer(store, kind, options);
    void informer.#follow(await informer.#relist());
    return informer;
  }

  get({ namespace, name }: ObjectKey): T | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  inNamespace(namespace: string): T[] {
    return [...(this.#namespaces.get(namespace)?.values() ?? [])];
  }

  all(): T[] {
    return [...this.#namespaces.keys()].flatMap((namespace) => this.inNamespace(namespace));
  }

  /** Reports every present object as added, then each change, after the copy has taken it in. */
  subscribe(listener: InformerListener<T>): void {
    this.#listeners.push(listener);
    for (const object of this.all()) listener(keyOf(object), { after: object });
  }

  async #follow(listedAt: string): Promise<void> {
    const { signal, log, namespace, labels } = this.options;
    let resourceVersion: string | undefined = listedAt;
    let failures = 0;
    while (!signal.aborted) {
      try {
        resourceVersion ??= await this.#relist();
        const watched = { namespace, labels, resourceVersion, signal };
        for await (const event of this.store.watch(this.kind, watched)) {
          failures = 0;
          this.#apply(keyOf(event.object), event.type === "DELETED" ? undefined : event.object);
        }
      } catch (err) {
        if (!isProblem(err, "expired"))
          log.warn({ err, kind: this.kind.kind }, "Lost the watch; listing again");
        await pause(backoff(++failures, 50, 10_000), signal).catch(() => {});
      }
      resourceVersion = undefined;
    }
  }

  async #relist(): Promise<string> {
    const { namespace, labels } = this.options;
    const { items, resourceVersion } = await this.store.list(this.kind, { namespace, labels });
    const listed = new Set(items.map((object) => object.metadata.uid));
    for (const object of this.all()) {
      if (!listed.has(object.metadata.uid)) this.#apply(keyOf(object), undefined);
    }
    for (const object of items) {
      const known = this.get(keyOf(object))?.metadata.resourceVersion;
      if (known !== object.metadata.resourceVersion) this.#apply(keyOf(object), object);
    }
    return resourceVersion;
  }

  #apply(key: ObjectKey, object: T | undefined): void {
    const objects = this.#namespaces.get(key.namespace) ?? new Map<string, T>();
    const before = objects.get(key.name);
    const after = object && (this.options.trim?.(object) ?? object);
    if (after) objects.set(key.name, after);
    else objects.delete(key.name);
    if (objects.size > 0) this.#namespaces.set(key.namespace, objects);
    else this.#namespaces.delete(key.namespace);

    for (const listener of this.#listeners) {
      try {
        listener(key, { before, after });
      } catch (err) {
        this.options.log.error({ err, kind: this.kind.kind, ...key }, "Could not act on a change");
      }
    }
  }
}

/** Kubernetes leaves the namespace out of an object that is in none. */
function keyOf({ metadata: { namespace = "", name } }: ApiObject): ObjectKey {
  return { namespace, name };
}
