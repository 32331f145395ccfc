import type { TenantNames } from "#auth/tenant.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ApiObject, Labels, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { memoize } from "#support/memoize.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { withoutNullish } from "#support/records.ts";
import { namespaceKey } from "./tenant-record.ts";

export interface TenantRepositoryOptions extends Background {
  store: ObjectStore;
  names: TenantNames;
}

const CATCH_UP_MS = 2000;

/** Reads and writes the tenants' Namespaces, and no others. */
export class TenantRepository {
  readonly #isKnownTenant = memoize((object: ApiObject) => this.options.names.isTenants(object));

  private constructor(
    private readonly informer: Informer<ApiObject>,
    private readonly options: TenantRepositoryOptions,
  ) {}

  static async start(options: TenantRepositoryOptions): Promise<TenantRepository> {
    const { store, signal, log } = options;
    const trim = ({ metadata }: ApiObject): ApiObject => {
      const { name, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels, annotations } =
        metadata;
      const stamps = { uid, resourceVersion, creationTimestamp, deletionTimestamp };
      return { metadata: { ...namespaceKey(name), ...stamps, labels, annotations } };
    };
    return new TenantRepository(await Informer.start(store, Namespaces, { signal, log, trim }), options);
  }

  /** Reads from the informer, so the result may be slightly stale. */
  known(namespace: string): ApiObject | undefined {
    const object = this.informer.get(namespaceKey(namespace));
    return object && this.#isKnownTenant(object) ? object : undefined;
  }

  all(): ApiObject[] {
    return this.informer.all().filter((object) => this.options.names.isTenants(object));
  }

  /** Whether there is such a Namespace, a tenant's or not. */
  exists(namespace: string): boolean {
    return this.informer.get(namespaceKey(namespace)) !== undefined;
  }

  onChange(listener: (namespace: string) => void): void {
    this.informer.subscribe(({ name }) => listener(name));
  }

  /** Reads from the store. */
  async read(namespace: string): Promise<ApiObject | undefined> {
    const object = await this.options.store.get(Namespaces, namespaceKey(namespace));
    return object && this.options.names.isTenants(object) ? object : undefined;
  }

  async readExisting(namespace: string): Promise<ApiObject> {
    const object = await this.read(namespace);
    if (!object) throw new Problem("not_found", coded("no_such_tenant", { namespace }));
    return object;
  }

  /** Sets annotations, and removes those given as undefined. Afterwards `known` shows the change. */
  async annotate(
    namespace: string,
    newAnnotations: Record<string, string | undefined>,
    newLabels: Labels = {},
  ): Promise<ApiObject> {
    const written = await modify(this.options.store, Namespaces, namespaceKey(namespace), ({ metadata }) => {
      metadata.annotations = withoutNullish({ ...metadata.annotations, ...newAnnotations });
      metadata.labels = { ...metadata.labels, ...newLabels };
    });
    await this.#catchUp(() => revisionOf(this.known(namespace)) >= revisionOf(written));
    return written;
  }

  async delete({ metadata: { name, uid } }: ApiObject): Promise<void> {
    await this.options.store.delete(Namespaces, namespaceKey(name), { uid });
    await this.#catchUp(() => {
      const left = this.known(name)?.metadata;
      return left?.uid !== uid || left?.deletionTimestamp !== undefined;
    });
  }

  /** The write has already succeeded, so a lagging watch is not an error. */
  async #catchUp(hasCaughtUp: () => boolean): Promise<void> {
    if (!this.options.signal.aborted) await waitUntil(hasCaughtUp, CATCH_UP_MS);
  }
}

function revisionOf(object: ApiObject | undefined): number {
  return Number(object?.metadata.resourceVersion ?? 0);
}
