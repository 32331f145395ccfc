import type { ApiObject, Kind, Labels } from "./store.ts";

export interface Secret extends ApiObject {
  /** Values are base64. */
  data?: Record<string, string>;
  type?: string;
  immutable?: boolean;
}

export interface ConfigMap extends ApiObject {
  data?: Record<string, string>;
  /** Values are base64. */
  binaryData?: Record<string, string>;
  immutable?: boolean;
}

export function kindOf<T extends ApiObject>(
  apiVersion: string,
  kind: string,
  plural = `${kind.toLowerCase()}s`,
): Kind<T> {
  return { apiVersion, kind, plural };
}

export const Secrets = kindOf<Secret>("v1", "Secret");
export const ConfigMaps = kindOf<ConfigMap>("v1", "ConfigMap");

export interface ResourceQuota extends ApiObject {
  spec: { hard?: Record<string, string> };
  status?: { hard?: Record<string, string>; used?: Record<string, string> };
}

export interface Lease extends ApiObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

/** A Namespace is itself in none: its key has `namespace: ""`. */
export const Namespaces = kindOf("v1", "Namespace");
export const ResourceQuotas = kindOf<ResourceQuota>("v1", "ResourceQuota");
export const Leases = kindOf<Lease>("coordination.k8s.io/v1", "Lease");

export interface Container {
  name: string;
  image?: string;
  env?: { name: string; value?: string }[];
  [field: string]: unknown;
}

export interface PodTemplate {
  metadata: { labels: Labels };
  spec: { containers: Container[]; serviceAccountName?: string; [field: string]: unknown };
}

export interface Deployment extends ApiObject {
  spec: {
    replicas?: number;
    selector: { matchLabels: Labels };
    template: PodTemplate;
    [field: string]: unknown;
  };
  status?: Partial<
    Record<"observedGeneration" | "replicas" | "updatedReplicas" | "availableReplicas", number>
  >;
}

export interface Service extends ApiObject {
  spec: {
    type?: string;
    selector?: Labels;
    externalIPs?: string[];
    clusterIPs?: string[];
    ports?: { port: number; name?: string; protocol?: string; targetPort?: number | string }[];
  };
}

export interface EndpointSlice extends ApiObject {
  endpoints?: { addresses: string[]; conditions?: { ready?: boolean; terminating?: boolean } }[] | null;
  ports?: { port: number; name?: string }[] | null;
}

export type IngressBackend = { service?: { name: string } };

export interface Ingress extends ApiObject {
  spec: {
    ingressClassName?: string;
    defaultBackend?: IngressBackend;
    rules?: { http?: { paths: { backend: IngressBackend }[] } }[];
  };
}

export const Deployments = kindOf<Deployment>("apps/v1", "Deployment");
export const Services = kindOf<Service>("v1", "Service");
export const EndpointSlices = kindOf<EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice");
export const Ingresses = kindOf<Ingress>("networking.k8s.io/v1", "Ingress", "ingresses");

export interface Node extends ApiObject {
  spec: { unschedulable?: boolean; taints?: { key: string; effect: string }[] };
}

export const Nodes = kindOf<Node>("v1", "Node");
