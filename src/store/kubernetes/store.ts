import type {
  ApiObject,
  Kind,
  Labels,
  ListOptions,
  ObjectKey,
  ObjectList,
  ObjectStore,
  Preconditions,
  WatchEvent,
  WatchOptions,
} from "#store/store.ts";
import { backoff, once, pause, withDeadline } from "#support/async.ts";
import { jsonLines } from "#support/json.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, isProblem, Problem, type ProblemCode } from "#support/problem.ts";
import type { ApiClient, ApiRequest } from "./client.ts";
import { holdsAllOf, isSameContent } from "./own-writes.ts";
import { problemOf, type Status } from "./status.ts";

interface Page<T> {
  /** An empty list of metadata has `null`. */
  items: T[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

interface Discovery {
  resources: { name: string }[];
}

type WireEvent<T> =
  WatchEvent<T> | { type: "BOOKMARK"; object: ApiObject } | { type: "ERROR"; object: Status };

const WATCH_SECONDS = 240;

/** No name has these. The server decodes a path before it routes, so `a%2Fstatus` would be a subresource of `a`. */
const ESCAPES = /[/%]/;

// Without this the server drops a field that it does not know, and says nothing.
const strictly = { fieldValidation: "Strict", fieldManager: "sless" };

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json";

/** The store of a cluster; also a tenant's view of a platform, which speaks the same wire format. */
export class KubernetesStore implements ObjectStore {
  readonly #discovered = new Map<string, () => Promise<Discovery>>();

  constructor(
    private readonly client: ApiClient,
    private readonly pageSize = 250,
  ) {}

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    if (ESCAPES.test(key.name)) return undefined;
    return this.client.json<T>({ path: objectPath(kind, key) }).catch(ignoring("not_found"));
  }

  async list<T extends ApiObject>(kind: Kind<T>, selection: ListOptions = {}): Promise<ObjectList<T>> {
    const paged = await this.#listPages(kind, selection, String(this.pageSize)).catch(ignoring("expired"));
    // The snapshot may be compacted away between two pages. That cannot happen to a single one.
    return paged ?? this.#listPages(kind, selection, undefined);
  }

  async create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const path = collectionPath(kind, object.metadata.namespace);
    return this.#write({ method: "POST", path, json: typed(kind, object) }, "already_exists", async () => {
      const stored = await this.get(kind, object.metadata);
      return stored && holdsAllOf(stored, object) ? stored : undefined;
    });
  }

  update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#put(kind, typed(kind, object), "");
  }

  async updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const suffix = (await this.separatesStatus(kind)) ? "/status" : "";
    return this.#put(kind, typed(kind, object), suffix);
  }

  async separatesStatus(kind: Kind): Promise<boolean> {
    const path = groupPath(kind);
    const discover = this.#discovered.getOrInsertComputed(path, () => once(() => this.client.json({ path })));
    return (await discover()).resources.some(({ name }) => name === `${kind.plural}/status`);
  }

  async delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean> {
    if (ESCAPES.test(key.name)) return false;
    const json = { apiVersion: "v1", kind: "DeleteOptions", preconditions, propagationPolicy: "Background" };
    const deletion = this.client.json({ method: "DELETE", path: objectPath(kind, key), json });
    return (await deletion.catch(ignoring("not_found"))) !== undefined;
  }

  /** Servers end a watch now and then, and connections break: it goes on from the last version seen. */
  async *watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    const position = { ...options };
    let fruitlessTries = 0;
    while (!options.signal.aborted) {
      const startedAt = position.resourceVersion;
      try {
        yield* this.#watchOnce(kind, position);
      } catch (error) {
        if (isProblem(error) && !options.signal.aborted) throw error;
      }
      fruitlessTries = position.resourceVersion === startedAt ? fruitlessTries + 1 : 0;
      await pause(backoff(fruitlessTries, 20, 1000), options.signal).catch(() => {});
    }
  }

  async #listPages<T extends ApiObject>(
    kind: Kind<T>,
    selection: ListOptions,
    limit: string | undefined,
  ): Promise<ObjectList<T>> {
    const path = collectionPath(kind, selection.namespace);
    const query = { labelSelector: selectorOf(selection.labels), limit };
    const headers = selection.metadataOnly ? { accept: METADATA_ONLY } : undefined;
    const items: T[] = [];
    for (let next: string | undefined; ; ) {
      const page = await this.client.json<Page<T>>({ path, headers, query: { ...query, continue: next } });
      for (const item of page.items ?? []) items.push(typed(kind, item));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  async *#watchOnce<T extends ApiObject>(
    kind: Kind<T>,
    position: WatchOptions,
  ): AsyncGenerator<WatchEvent<T>> {
    const { body } = await this.client.send({
      path: collectionPath(kind, position.namespace),
      query: {
        watch: "true",
        allowWatchBookmarks: "true",
        timeoutSeconds: String(WATCH_SECONDS),
        resourceVersion: position.resourceVersion,
        labelSelector: selectorOf(position.labels),
      },
      // A proxy can keep the connection alive after the server has gone, and then its own end never arrives.
      signal: withDeadline(position.signal, (WATCH_SECONDS + 30) * 1000),
      longLived: true,
    });
    for await (const event of jsonLines<WireEvent<T>>(body)) {
      if (event.type === "ERROR") throw problemOf(event.object);
      position.resourceVersion = event.object.metadata.resourceVersion ?? position.resourceVersion;
      if (event.type !== "BOOKMARK") yield event;
    }
  }

  async #put<T extends ApiObject>(kind: Kind<T>, object: T, suffix: string): Promise<T> {
    // Kubernetes would overwrite some kinds unconditionally.
    if (!object.metadata.resourceVersion) {
      throw new Problem("invalid", "metadata.resourceVersion must be given for an update.");
    }
    const request = { method: "PUT", path: objectPath(kind, object.metadata) + suffix, json: object };
    // A conflict with our own write would make the caller edit the object a second time.
    return this.#write(request, "conflict", async () => {
      const stored = await this.get(kind, object.metadata);
      return stored && isSameContent(stored, object) ? stored : undefined;
    });
  }

  /** If the answer to a try was lost, what stands in the way of the next may be that very write. */
  async #write<T>(
    request: ApiRequest,
    obstacle: ProblemCode,
    findOwnWrite: () => Promise<T | undefined>,
  ): Promise<T> {
    let mayHaveLanded = false;
    const onAmbiguousRetry = (): void => {
      mayHaveLanded = true;
    };
    try {
      return await this.client.json<T>({ ...request, query: strictly, onAmbiguousRetry });
    } catch (error) {
      const landed = mayHaveLanded && isProblem(error, obstacle) && (await findOwnWrite());
      if (landed) return landed;
      throw error;
    }
  }
}

export function groupPath({ apiVersion }: Pick<Kind, "apiVersion">): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

function collectionPath(kind: Kind, namespace: string | undefined): string {
  const scope = namespace ? `/namespaces/${segment(namespace)}` : "";
  return `${groupPath(kind)}${scope}/${kind.plural}`;
}

function objectPath(kind: Kind, { namespace, name }: ObjectKey): string {
  return `${collectionPath(kind, namespace)}/${segment(name)}`;
}

function segment(name: string): string {
  if (/^\.{0,2}$/.test(name) || ESCAPES.test(name))
    throw new Problem("invalid", coded("not_a_name", { name }));
  return encodeURIComponent(name);
}

function selectorOf(labels: Labels = {}): string {
  return Object.entries(labels)
    .map(([label, value]) => `${label}=${value}`)
    .join(",");
}

function typed<T extends ApiObject>({ apiVersion, kind }: Kind<T>, object: T): T {
  return { ...object, apiVersion, kind };
}
