// Finds where a cluster's pods send their DNS queries.

import { getServers } from "node:dns";
import { isIP } from "node:net";
import { type EndpointSlice, EndpointSlices, type Service, Services } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { isLoopbackAddress } from "#support/destination.ts";
import { ignoring } from "#support/problem.ts";
import { addressBlock, type EgressRule, type Port, podsIn } from "./policy-rules.ts";
import type { ProvisioningSettings } from "./settings.ts";

export const DNS_PORT = 53;
const dnsPorts: Port[] = [
  { protocol: "UDP", port: DNS_PORT },
  { protocol: "TCP", port: DNS_PORT },
];

/** Those of Kubernetes and of OpenShift. Any other is found by its address, which takes a list of all Services. */
const USUAL_SERVICES: ObjectKey[] = [
  { namespace: "kube-system", name: "kube-dns" },
  { namespace: "openshift-dns", name: "dns-default" },
];

export interface ClusterDns {
  /** The addresses that pods ask. */
  addresses: string[];
  services: ObjectKey[];
  rules: EgressRule[];
}

/** The kubelet gives every pod the same nameservers, so those of this process count if it runs in a pod. */
export function nameserversOf({ SLESS_CLUSTER_DNS: given }: ProvisioningSettings): string[] {
  if (given.length > 0 || !process.env.KUBERNETES_SERVICE_HOST) return given;
  return getServers().filter((address) => isIP(address) && !isLoopbackAddress(address));
}

export async function findClusterDns(store: ObjectStore, nameservers: string[]): Promise<ClusterDns> {
  const services = await dnsServices(store, nameservers);
  const addresses = [...new Set([...nameservers, ...services.flatMap(addressesOf)])].sort();
  const rules = [
    // This covers a cache that runs as an ordinary pod, to which the network plugin redirects queries.
    { to: [podsIn("kube-system")], ports: dnsPorts },
    // A cache on the node takes queries before they are translated, at its own address or at the Service's.
    ...addresses.map((address) => ({ to: [addressBlock(address)], ports: dnsPorts })),
    ...(await Promise.all(services.map((service) => rulesReaching(store, service)))).flat(),
  ];
  return {
    addresses,
    rules,
    services: services.map(({ metadata: { namespace, name } }) => ({ namespace, name })),
  };
}

async function dnsServices(store: ObjectStore, nameservers: string[]): Promise<Service[]> {
  const found = await Promise.all(
    USUAL_SERVICES.map((key) => store.get(Services, key).catch(ignoring("forbidden"))),
  );
  const usual = found.filter((service) => service !== undefined);
  const known = usual.flatMap(addressesOf);
  const others = nameservers.filter((address) => !known.includes(address) && !isLinkLocal(address));
  if (others.length === 0) return usual;
  const all = (await store.list(Services).catch(ignoring("forbidden")))?.items ?? [];
  return [...usual, ...all.filter((service) => addressesOf(service).some((it) => others.includes(it)))];
}

/** A NetworkPolicy sees the pods and the ports that a Service leads to, not the Service's own. */
async function rulesReaching(store: ObjectStore, service: Service): Promise<EgressRule[]> {
  const { namespace, name } = service.metadata;
  const selection = { namespace, labels: { "kubernetes.io/service-name": name } };
  const slices = (await store.list(EndpointSlices, selection).catch(ignoring("forbidden")))?.items ?? [];
  const endpoints = slices.flatMap(({ endpoints }) => endpoints ?? []).flatMap(({ addresses }) => addresses);
  const { selector } = service.spec;
  const to = selector
    ? [{ ...podsIn(namespace), podSelector: { matchLabels: selector } }]
    : endpoints.sort().map(addressBlock);
  const ports = targetPortsOf(service, slices);
  // A rule with no peers or no ports would allow them all.
  return to.length > 0 && ports.length > 0 ? [{ to, ports }] : [];
}

/** Not every network plugin knows a port by its name, so the endpoints' numbers are preferred. */
function targetPortsOf({ spec }: Service, slices: EndpointSlice[]): Port[] {
  const published = slices.flatMap(({ ports }) => ports ?? []);
  return (spec.ports ?? [])
    .filter(({ port }) => port === DNS_PORT)
    .flatMap(({ name = "", protocol = "TCP", targetPort = DNS_PORT }) => {
      const numbers = published.filter((it) => (it.name ?? "") === name).map(({ port }) => port);
      const targets = numbers.length > 0 ? [...new Set(numbers)].sort() : [targetPort];
      return targets.map((port) => ({ protocol, port }));
    });
}

function addressesOf({ spec }: Service): string[] {
  return (spec.clusterIPs ?? []).filter(isIP);
}

function isLinkLocal(address: string): boolean {
  return address.startsWith("169.254.");
}
