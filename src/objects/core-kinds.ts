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
