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
