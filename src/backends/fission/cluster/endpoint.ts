import { ApiClient } from "#store/kubernetes/client.ts";

export interface EndpointRequest {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal?: AbortSignal;
}

/** A way to one of Fission's Services. Any answer is passed on; only failing to get one is thrown. */
export interface Endpoint {
  /** The API server keeps the Authorization header for itself. */
  isProxied: boolean;
  fetch(request: EndpointRequest): Promise<Response>;
}

export function endpointAt(url: string): Endpoint {
  const client = new ApiClient({ server: url.replace(/\/+$/, ""), credentials: async () => ({}) });
  return { isProxied: false, fetch: (request) => client.fetch(request) };
}

export function endpointThrough(client: ApiClient, namespace: string, service: string): Endpoint {
  const base = `/api/v1/namespaces/${namespace}/services/${service}:80/proxy`;
  return { isProxied: true, fetch: (request) => client.fetch({ ...request, path: base + request.path }) };
}
