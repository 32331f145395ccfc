import { EndpointSlices, kindOf } from "#store/core-kinds.ts";
import type { ObjectStore } from "#store/store.ts";
import { ignoring } from "#support/problem.ts";
import { type ClusterDns, findClusterDns, nameserversOf } from "./cluster-dns.ts";
import { addressBlock, type EgressRule } from "./policy-rules.ts";
import type { ProvisioningSettings } from "./settings.ts";

/** What tenants' network policies depend on, besides the settings. */
export interface ClusterNetwork {
  /** Missing if the API server publishes no endpoints. */
  apiServer?: Required<EgressRule>;
  dns: ClusterDns;
  hasCilium: boolean;
}

const Definitions = kindOf("apiextensions.k8s.io/v1", "CustomResourceDefinition");
const CILIUM_POLICIES = { namespace: "", name: "ciliumnetworkpolicies.cilium.io" };

export async function inspectNetwork(
  store: ObjectStore,
  settings: ProvisioningSettings,
): Promise<ClusterNetwork> {
  const [apiServer, dns, cilium] = await Promise.all([
    apiServerRule(store),
    findClusterDns(store, nameserversOf(settings)),
    store.get(Definitions, CILIUM_POLICIES).catch(ignoring("forbidden")),
  ]);
  return { apiServer, dns, hasCilium: cilium !== undefined && !cilium.metadata.deletionTimestamp };
}

/** A NetworkPolicy sees a Service's endpoints, not its address, so the rule names the API server's endpoints. */
async function apiServerRule(store: ObjectStore): Promise<ClusterNetwork["apiServer"]> {
  const slice = await store.get(EndpointSlices, { namespace: "default", name: "kubernetes" });
  const addresses = (slice?.endpoints ?? []).flatMap(({ addresses }) => addresses).sort();
  if (addresses.length === 0 || !slice?.ports?.length) return undefined;
  return {
    to: addresses.map(addressBlock),
    ports: slice.ports.map(({ port }) => ({ protocol: "TCP", port })),
  };
}
