import { ApiClient } from "#store/kubernetes/client.ts";

export interface EndpointRequest {
  method: string;
  /** The path includes the query string. */
  path: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
  signal?: AbortSignal;
}

/** A connection to one of Fission's Services. `fetch` returns any response, and throws only if there is none. */
export interface Endpoint {
  /** Whether requests go through the API server's proxy, which consumes the Authorization header. */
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
