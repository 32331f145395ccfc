import { Namespaces } from "#store/core-kinds.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import { isOnLostNode, type Pod, Pods } from "#store/pods.ts";
import {
  type ApiObject,
  type Kind,
  type Metadata,
  type ObjectStore,
  type OwnerReference,
  referenceTo,
  type Selection,
} from "#store/store.ts";
import { ensure, retryOnConflict } from "#store/writes.ts";
import { sha256Hex } from "#support/sha256.ts";
import { notes, type Specified } from "./kinds.ts";

/** The few things that the driver does to Kubernetes beyond the store's own. */
export class Cluster {
  constructor(
    readonly store: ObjectStore,
    private readonly client: ApiClient,
  ) {}

  /** Kubernetes fills a spec with defaults, so a digest tells whether it is the one that we wrote. */
  put<T extends Specified>(kind: Kind<T>, wanted: T): Promise<T> {
    const { metadata, spec } = wanted;
    const digest = digestOf(spec);
    const annotations = { [notes.spec]: digest };
    return retryOnConflict(async () => {
      const current = await ensure(this.store, kind, { ...wanted, metadata: { ...metadata, annotations } });
      const { ownerReferences = metadata.ownerReferences, annotations: marks } = current.metadata;
      if (marks?.[notes.spec] === digest && ownerReferences === current.metadata.ownerReferences)
        return current;
      return this.store.update(kind, {
        ...current,
        metadata: { ...current.metadata, ownerReferences, annotations: { ...marks, ...annotations } },
        spec: { ...current.spec, ...spec },
      });
    });
  }

  async sweep<T extends ApiObject>(
    kind: Kind<T>,
    selection: Selection,
    isSpared?: (object: T) => boolean,
  ): Promise<void> {
    const { items } = await this.store.list(kind, selection);
    await Promise.all(
      items.filter((object) => !isSpared?.(object)).map(({ metadata }) => this.store.delete(kind, metadata)),
    );
  }

  async hasTenant(namespace: string): Promise<boolean> {
    return (await this.ownedByTenant(namespace)) !== undefined;
  }

  /** An owner cannot be in another namespace, but it can be one. There is none if the tenant is being removed. */
  async ownedByTenant(name: string): Promise<OwnerReference[] | undefined> {
    const found = await this.store.get(Namespaces, { namespace: "", name });
    return found && !found.metadata.deletionTimestamp ? [referenceTo(Namespaces, found.metadata)] : undefined;
  }

  async podOfJob({ namespace, uid = "" }: Metadata): Promise<Pod | undefined> {
    return (await this.store.list(Pods, { namespace, labels: { "batch.kubernetes.io/controller-uid": uid } }))
      .items[0];
  }

  /** Empty for a container that has not run, or whose node is lost. */
  async logTail(pod: Pod, container: string, lines: number): Promise<string> {
    if (isOnLostNode(pod)) return "";
    const { namespace, name } = pod.metadata;
    const response = await this.client.fetch({
      path: `/api/v1/namespaces/${namespace}/pods/${name}/log`,
      query: { container, tailLines: String(lines), limitBytes: String(4 << 20) },
      headers: { accept: "*/*" },
    });
    const text = await response.text();
    if (response.status >= 500) throw new Error(`The log of ${namespace}/${name} cannot be read: ${text}`);
    return response.ok ? text : "";
  }
}

export function digestOf(spec: object): string {
  return sha256Hex(JSON.stringify(spec)).slice(0, 16);
}
