import type { ApiObject, Kind } from "./store.ts";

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

export const Secrets: Kind<Secret> = { apiVersion: "v1", kind: "Secret", plural: "secrets" };
export const ConfigMaps: Kind<ConfigMap> = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };

export interface ResourceQuota extends ApiObject {
  spec: { hard?: Record<string, string> };
  status?: { hard?: Record<string, string>; used?: Record<string, string> };
}

export interface Lease extends ApiObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

/** A Namespace is itself in none: its key has `namespace: ""`. */
export const Namespaces: Kind = { apiVersion: "v1", kind: "Namespace", plural: "namespaces" };
export const ResourceQuotas: Kind<ResourceQuota> = {
  apiVersion: "v1",
  kind: "ResourceQuota",
  plural: "resourcequotas",
};
export const Leases: Kind<Lease> = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", plural: "leases" };
