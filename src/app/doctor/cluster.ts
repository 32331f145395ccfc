import type { Settings } from "#app/settings.ts";
import { TenantNames } from "#auth/tenant.ts";
import { Installation, type Tenancy } from "#backends/fission/cluster/installation.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { type Deployment, Deployments, Namespaces, Services } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { ObjectList } from "#store/store.ts";
import { once } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { inspectNetwork } from "#tenants/provisioning/cluster-network.ts";
import { NetworkPolicies, type NetworkPolicy } from "#tenants/provisioning/policy-rules.ts";
import { isLeaving, recordOf, type TenantRecord } from "#tenants/provisioning/tenant-record.ts";

/** Returns the HTTP status of API discovery for a group version, which is 404 if it is not served. */
export async function discover(client: ApiClient, apiVersion: string): Promise<number> {
  const response = await client.fetch({ path: `/apis/${apiVersion}` });
  await response.body?.cancel();
  return response.status;
}

/** Caches what several checks need. A read that is not allowed fails with `forbidden`. */
export class Cluster {
  readonly store: KubernetesStore;
  readonly names: TenantNames;
  readonly #policies = new Map<string, Promise<ObjectList<NetworkPolicy>>>();

  private constructor(
    readonly client: ApiClient,
    readonly settings: Settings,
    readonly version: string,
    /** Only the pods driver can run without Fission. */
    readonly usesFission: boolean,
  ) {
    this.store = new KubernetesStore(client);
    this.names = new TenantNames(settings.SLESS_NAMESPACE_PREFIX);
  }

  static async reach(settings: Settings, kubeconfigPath?: string): Promise<Cluster> {
    const client = new ApiClient((await connectToCluster({ kubeconfigPath })).connection);
    const { gitVersion } = await client.json<{ gitVersion: string }>({ path: "/version" });
    const usesFission =
      settings.SLESS_DRIVER === "fission" || (await discover(client, Functions.apiVersion)) !== 404;
    return new Cluster(client, settings, gitVersion, usesFission);
  }

  get fissionNamespace(): string {
    return this.settings.FISSION_SYSTEM_NAMESPACE;
  }

  readonly namespaces = once(async () =>
    (await this.store.list(Namespaces)).items.filter((it) => !isLeaving(it)),
  );

  async tenants(): Promise<TenantRecord[]> {
    return (await this.namespaces()).filter((namespace) => this.names.isTenants(namespace)).map(recordOf);
  }

  /** Unlike the server's, this look at the network fails if it may not see all of it. */
  readonly network = once(async () => {
    await this.store.get(Services, { namespace: "kube-system", name: "kube-dns" });
    return inspectNetwork(this.store, this.settings);
  });

  async policiesIn(namespace: string): Promise<NetworkPolicy[]> {
    const listing = this.#policies.getOrInsertComputed(namespace, () =>
      this.store.list(NetworkPolicies, { namespace }),
    );
    return (await listing).items;
  }

  /** Fission's Deployments. */
  readonly components = once(
    async () => (await this.store.list(Deployments, { namespace: this.fissionNamespace })).items,
  );

  async component(name: string): Promise<Deployment> {
    const found = (await this.components()).find(({ metadata }) => metadata.name === name);
    if (found) return found;
    throw new Problem("not_found", `Fission's ${name} is not in the namespace ${this.fissionNamespace}.`);
  }

  async tenancy(): Promise<Tenancy> {
    // This throws if the executor is missing or unreadable, which would otherwise be reported as static.
    await this.component("executor");
    return new Installation(this.store, this.fissionNamespace).tenancy();
  }

  /** Reads the version from the executor's image tag, or else from its chart label. */
  async fissionVersion(): Promise<{ name: string; minor: number } | undefined> {
    const { metadata, spec } = await this.component("executor");
    const found =
      spec.template.spec.containers[0]?.image?.match(/:v?(1\.(\d+)\.\d+)[^/]*$/) ??
      metadata.labels?.chart?.match(/-v?(1\.(\d+)\.\d+)/);
    return found ? { name: `v${found[1]}`, minor: Number(found[2]) } : undefined;
  }
}
