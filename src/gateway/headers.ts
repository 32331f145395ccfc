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

/** These would act on the whole origin, which all tenants share. */
const ORIGIN_WIDE = new Set(["service-worker-allowed", "clear-site-data"]);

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

/** For a call that the owner makes through the API, with headers of its choosing. */
export function headersForTrial(
  contentType: string | null,
  chosen: Record<string, string>,
  requestId: string,
): Headers {
  const headers = withoutInternal(new Headers(chosen));
  for (const name of ["host", "content-length", "accept-encoding"]) headers.delete(name);
  if (contentType && !headers.has("content-type")) headers.set("content-type", contentType);
  headers.set(REQUEST_ID_HEADER, requestId);
  return headers;
}

/** All tenants share one origin, so a cookie is kept from reaching beyond the path that is its tenant's. */
function confined(cookie: string, base: string, requestPath: string): string {
  const [pair = "", ...attributes] = cookie.split(";");
  const path = attributes
    .findLast((attribute) => /^\s*path\s*=/i.test(attribute))
    ?.replace(/^[^=]*=/, "")
    .trim();
  const others = attributes.filter((attribute) => !/^\s*(path|domain)\s*=/i.test(attribute));
  // With no path it would get the folder of the request's, which for `/fn/<namespace>` is everybody's.
  const wanted = path?.startsWith("/")
    ? path
    : requestPath.slice(0, Math.max(requestPath.lastIndexOf("/"), base.length));
  return [pair, ...others, ` Path=${`${wanted}/`.startsWith(`${base}/`) ? wanted : base + wanted}`].join(";");
}

export function prepareForCaller(headers: Headers, requestId: string, url: URL): void {
  const unwanted: string[] = [];
  headers.forEach((_, name) => void ((isInternal(name) || ORIGIN_WIDE.has(name)) && unwanted.push(name)));
  for (const name of unwanted) headers.delete(name);
  const base = headers.has("set-cookie") && /^\/+fn\/+[^/]+/.exec(decodeURI(url.pathname))?.[0];
  if (base) {
    const cookies = headers.getSetCookie();
    headers.delete("set-cookie");
    for (const cookie of cookies) headers.append("set-cookie", confined(cookie, base, url.pathname));
  }
  headers.append("content-security-policy", SANDBOX);
  headers.set(REQUEST_ID_HEADER, requestId);
}

function withoutInternal(source: Headers): Headers {
  const headers = new Headers();
  source.forEach((value, name) => void (isInternal(name) || headers.append(name, value)));
  return headers;
}

function isInternal(name: string): boolean {
  return HOP_BY_HOP.has(name) || INTERNAL.test(name);
}
