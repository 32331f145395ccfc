// With Cilium an `ipBlock` matches no node, so what runs on nodes must be named as one of its entities.

import { kindOf } from "#store/core-kinds.ts";
import type { ApiObject } from "#store/store.ts";
import { DNS_PORT } from "./cluster-dns.ts";
import type { ClusterNetwork } from "./cluster-network.ts";
import { platformMade } from "./converge.ts";
import type { Port, Selector } from "./policy-rules.ts";

interface Rule {
  endpointSelector: Selector;
  egress: { toEntities: string[]; toPorts: { ports: { port: string; protocol: string }[] }[] }[];
}

export interface CiliumPolicy extends ApiObject {
  specs: Rule[];
}

export const CiliumPolicies = kindOf<CiliumPolicy>(
  "cilium.io/v2",
  "CiliumNetworkPolicy",
  "ciliumnetworkpolicies",
);

/** The entity is a whole node, so a rule without ports would open its kubelet and etcd too. */
const USUAL_API_PORTS: Port[] = [443, 6443].map((port) => ({ protocol: "TCP", port }));

/** Every pod may ask a DNS cache on its own node, and `apiClients` may call the API server. */
export function ciliumPolicyFor(
  namespace: string,
  { hasCilium, apiServer }: ClusterNetwork,
  apiClients?: Selector,
): CiliumPolicy | undefined {
  if (!hasCilium) return undefined;
  const specs = [allow({}, "host", [{ protocol: "ANY", port: DNS_PORT }])];
  if (apiClients) specs.push(allow(apiClients, "kube-apiserver", apiServer?.ports ?? USUAL_API_PORTS));
  return { metadata: platformMade(namespace, "node-services"), specs };
}

function allow(endpointSelector: Selector, entity: string, ports: Port[]): Rule {
  const toPorts = [{ ports: ports.map(({ port, protocol }) => ({ port: String(port), protocol })) }];
  return { endpointSelector, egress: [{ toEntities: [entity], toPorts }] };
}
