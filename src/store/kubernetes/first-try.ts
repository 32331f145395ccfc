import type { ApiRequest } from "./client.ts";

/**
 * For a client inside the cluster. An API server whose node is lost leaves its connections silent, and another may be
 * there to answer. A Lease must be renewed within ten seconds, while other writes may wait for admission webhooks.
 */
export function firstTryMs({ method = "GET", path }: ApiRequest): number {
  return method === "GET" || path.startsWith("/apis/coordination.k8s.io/") ? 3000 : 15_000;
}
