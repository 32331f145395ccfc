import { EndpointSlices, kindOf } from "#store/core-kinds.ts";
import type { ApiObject, Labels, ObjectStore } from "#store/store.ts";
import { parseDestination } from "#support/destination.ts";
import { isDnsLabel } from "#support/names.ts";
import { platformMade } from "./converge.ts";
import type { ProvisioningSettings } from "./settings.ts";

interface Peer {
  namespaceSelector?: { matchLabels: Labels };
  podSelector?: { matchLabels?: Labels };
  ipBlock?: { cidr: string; except?: string[] };
}

interface EgressRule {
  to: Peer[];
  ports?: { protocol: "TCP" | "UDP"; port: number }[];
}

interface NetworkPolicy extends ApiObject {
  spec: { podSelector: object; policyTypes: string[]; ingress: { from: Peer[] }[]; egress: EgressRule[] };
}

export const NetworkPolicies = kindOf<NetworkPolicy>(
  "networking.k8s.io/v1",
  "NetworkPolicy",
  "networkpolicies",
);

const STORAGE_PORT = 8000;
const ownPods: Peer = { podSelector: {} };

/** Everything but the private and link-local ranges, where pods, nodes and a cloud's own services are. */
const internet: Peer[] = [
  {
    ipBlock: {
      cidr: "0.0.0.0/0",
      except: [
        "10.0.0.0/8",
        "100.64.0.0/10",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "240.0.0.0/4",
      ],
    },
  },
  { ipBlock: { cidr: "2000::/3" } },
];

/** A NetworkPolicy sees a Service's endpoints, not its address, so the rule names the API server's endpoints. */
export async function apiServerRule(store: ObjectStore): Promise<EgressRule | undefined> {
  const slice = await store.get(EndpointSlices, { namespace: "default", name: "kubernetes" });
  const addresses = (slice?.endpoints ?? []).flatMap(({ addresses }) => addresses).sort();
  if (addresses.length === 0 || !slice?.ports?.length) return undefined;
  return {
    to: addresses.map((address) => ({ ipBlock: { cidr: `${address}/${address.includes(":") ? 128 : 32}` } })),
    ports: slice.ports.map(({ port }) => ({ protocol: "TCP", port })),
  };
}

export function networkPolicyFor(
  namespace: string,
  settings: ProvisioningSettings,
  apiServer: EgressRule | undefined,
): NetworkPolicy {
  const fission = podsIn(settings.FISSION_SYSTEM_NAMESPACE);
  const allowed = settings.SLESS_EGRESS_ALLOW.map(ruleAllowing);
  const dns: EgressRule = {
    to: [podsIn("kube-system")],
    ports: [
      { protocol: "UDP", port: 53 },
      { protocol: "TCP", port: 53 },
    ],
  };
  const storage: EgressRule = {
    to: [{ ...fission, podSelector: { matchLabels: { svc: "storagesvc" } } }],
    ports: [{ protocol: "TCP", port: STORAGE_PORT }],
  };
  const port = settings.SLESS_INTERNAL_PORT;
  const server: EgressRule[] = port
    ? [{ to: [podsIn(settings.SLESS_NAMESPACE)], ports: [{ protocol: "TCP", port }] }]
    : [];
  return {
    metadata: platformMade(namespace, "deny-cross-tenant"),
    spec: {
      podSelector: {},
      policyTypes: ["Ingress", "Egress"],
      ingress: [{ from: [ownPods, fission, podsIn(settings.SLESS_NAMESPACE)] }],
      egress: [
        { to: [ownPods, ...internet, ...allowed.flatMap(({ to, ports }) => (ports ? [] : to))] },
        ...allowed.filter(({ ports }) => ports),
        dns,
        storage,
        ...server,
        ...(apiServer ? [apiServer] : []),
      ],
    },
  };
}

function ruleAllowing(entry: string): EgressRule {
  const destination = isDnsLabel(entry) ? undefined : parseDestination(entry);
  if (!destination) return { to: [podsIn(entry)] };
  const { address, prefix = address.includes(":") ? 128 : 32, port } = destination;
  const to = [{ ipBlock: { cidr: `${address}/${prefix}` } }];
  return port ? { to, ports: (["TCP", "UDP"] as const).map((protocol) => ({ protocol, port })) } : { to };
}

function podsIn(namespace: string): Peer {
  return { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } };
}
