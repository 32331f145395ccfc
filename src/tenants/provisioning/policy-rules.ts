// The parts of a NetworkPolicy.

import { kindOf } from "#store/core-kinds.ts";
import type { ApiObject, Labels } from "#store/store.ts";
import { familyOf } from "#support/destination.ts";

export interface Selector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: "Exists" | "DoesNotExist" }[];
}

export interface Peer {
  namespaceSelector?: Selector;
  podSelector?: Selector;
  ipBlock?: { cidr: string; except?: string[] };
}

export interface Port {
  protocol: string;
  port: number | string;
}

export interface EgressRule {
  to: Peer[];
  ports?: Port[];
}

export interface NetworkPolicy extends ApiObject {
  spec: { podSelector: Selector; policyTypes: string[]; ingress?: { from: Peer[] }[]; egress?: EgressRule[] };
}

export const NetworkPolicies = kindOf<NetworkPolicy>(
  "networking.k8s.io/v1",
  "NetworkPolicy",
  "networkpolicies",
);

export function podsIn(namespace: string): Peer {
  return { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } };
}

export function addressBlock(address: string): Peer {
  return { ipBlock: { cidr: `${address}/${familyOf(address) === "ipv6" ? 128 : 32}` } };
}
