import type { RouteMatch } from "./route-table.ts";

export const REQUEST_ID_HEADER = "x-request-id";

const HOP_BY_HOP = new Set([
  "connection",
  "expect",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);

// Servers of the CGI family read _ as -, so that spelling must go too.
const INTERNAL = /^x[-_](fission[-_]|sless[-_]|test[-_]sub$)/;

/** Gives a function's page an origin of its own, from which the console's storage cannot be read. */
const SANDBOX = "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads";

export interface Forwarding {
  url: URL;
  match: RouteMatch;
  requestId: string;
  clientAddress?: string;
  /** Whether the Authorization header is the platform's, which no function may see. */
  dropAuthorization: boolean;
}

export function headersForFunction(received: Headers, forwarding: Forwarding): Headers {
  const { url, match, requestId, clientAddress, dropAuthorization } = forwarding;
  const headers = withoutInternal(received);
  headers.delete("host");
  headers.delete("content-length");
  if (dropAuthorization) headers.delete("authorization");

  headers.set(REQUEST_ID_HEADER, requestId);
  headers.set("x-fission-full-url", url.pathname + url.search);
  if (clientAddress) headers.append("x-forwarded-for", clientAddress);
  if (!headers.has("x-forwarded-host")) headers.set("x-forwarded-host", url.host);
  for (const [name, value] of match.parameters) {
    // A header holds bytes, and Fission sends these as UTF-8.
    headers.set(`x-fission-params-${name}`, Buffer.from(value).toString("latin1"));
  }
  return headers;
}

export function headersForCaller(answered: Headers, requestId: string): Headers {
  const headers = withoutInternal(answered);
  headers.delete("service-worker-allowed");
  headers.delete("clear-site-data");
  headers.append("content-security-policy", SANDBOX);
  headers.set(REQUEST_ID_HEADER, requestId);
  return headers;
}

function withoutInternal(source: Headers): Headers {
  const headers = new Headers();
  for (const [name, value] of source) {
    if (!HOP_BY_HOP.has(name) && !INTERNAL.test(name)) headers.append(name, value);
  }
  return headers;
}
