// The policies of tenants' namespaces, and the part of the build namespace's that the chart cannot know.

import { labels } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { parseDestination } from "#support/destination.ts";
import { isDnsLabel } from "#support/names.ts";
import { CiliumPolicies, type CiliumPolicy, ciliumPolicyFor } from "./cilium-policy.ts";
import type { ClusterNetwork } from "./cluster-network.ts";
import { converge, platformMade } from "./converge.ts";
import {
  addressBlock,
  type EgressRule,
  NetworkPolicies,
  type NetworkPolicy,
  type Peer,
  podsIn,
  type Selector,
} from "./policy-rules.ts";
import type { ProvisioningSettings } from "./settings.ts";

export interface Policies {
  standard: NetworkPolicy[];
  cilium?: CiliumPolicy;
}

export interface PolicyInputs {
  settings: ProvisioningSettings;
  network: ClusterNetwork;
  hasFission: boolean;
}

const STORAGE_PORT = 8000;
const ownPods: Peer = { podSelector: {} };

/** Each of Fission's pods has a fetcher. Those of the pods driver have none, and all have a role. */
const podsWithFetchers: Selector = { matchExpressions: [{ key: labels.role, operator: "DoesNotExist" }] };

/** Where pods, nodes and a cloud's own services are. */
export const PRIVATE_RANGES = [
  "10.0.0.0/8",
  "100.64.0.0/10",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "240.0.0.0/4",
];

export const internet: Peer[] = [
  { ipBlock: { cidr: "0.0.0.0/0", except: PRIVATE_RANGES } },
  { ipBlock: { cidr: "2000::/3" } },
];

export function tenantPolicies(namespace: string, inputs: PolicyInputs): Policies {
  const { network, hasFission } = inputs;
  return {
    // Release 0.1.20 had the fetchers' rules in the second. In this order they are never missing.
    standard: [...(hasFission ? [fetcherPolicy(namespace, inputs)] : []), isolationPolicy(namespace, inputs)],
    cilium: ciliumPolicyFor(namespace, network, hasFission ? podsWithFetchers : undefined),
  };
}

export function buildPolicies(namespace: string, network: ClusterNetwork): Policies {
  const spec = { podSelector: {}, policyTypes: ["Egress"], egress: network.dns.rules };
  return {
    standard: [{ metadata: platformMade(namespace, "cluster-dns"), spec }],
    cilium: ciliumPolicyFor(namespace, network),
  };
}

export async function applyPolicies(store: ObjectStore, { standard, cilium }: Policies): Promise<void> {
  for (const policy of standard) await converge(store, NetworkPolicies, policy);
  if (cilium) await converge(store, CiliumPolicies, cilium);
}

function isolationPolicy(namespace: string, { settings, network, hasFission }: PolicyInputs): NetworkPolicy {
  const platform = podsIn(settings.SLESS_NAMESPACE);
  const fission = hasFission ? [podsIn(settings.FISSION_SYSTEM_NAMESPACE)] : [];
  const allowed = settings.SLESS_EGRESS_ALLOW.map(ruleAllowing);
  const port = settings.SLESS_INTERNAL_PORT;
  return {
    metadata: platformMade(namespace, "deny-cross-tenant"),
    spec: {
      podSelector: {},
      policyTypes: ["Ingress", "Egress"],
      ingress: [{ from: [ownPods, ...fission, platform] }],
      egress: [
        { to: [ownPods, ...internet, ...allowed.flatMap(({ to, ports }) => (ports ? [] : to))] },
        ...allowed.filter(({ ports }) => ports),
        ...network.dns.rules,
        ...(port ? [{ to: [platform], ports: [{ protocol: "TCP", port }] }] : []),
      ],
    },
  };
}

function fetcherPolicy(namespace: string, { settings, network: { apiServer } }: PolicyInputs): NetworkPolicy {
  const storage: EgressRule = {
    to: [
      { ...podsIn(settings.FISSION_SYSTEM_NAMESPACE), podSelector: { matchLabels: { svc: "storagesvc" } } },
    ],
    ports: [{ protocol: "TCP", port: STORAGE_PORT }],
  };
  const egress = apiServer ? [storage, apiServer] : [storage];
  return {
    metadata: platformMade(namespace, "fission-fetchers"),
    spec: { podSelector: podsWithFetchers, policyTypes: ["Egress"], egress },
  };
}

function ruleAllowing(entry: string): EgressRule {
  const destination = isDnsLabel(entry) ? undefined : parseDestination(entry);
  if (!destination) return { to: [podsIn(entry)] };
  const { address, prefix, port } = destination;
  const to = [prefix === undefined ? addressBlock(address) : { ipBlock: { cidr: `${address}/${prefix}` } }];
  return port ? { to, ports: ["TCP", "UDP"].map((protocol) => ({ protocol, port })) } : { to };
}
