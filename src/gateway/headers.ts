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

/** What the gateway knows of a request, beyond its headers. */
export interface Arrival {
  address: Pick<URL, "host" | "hostname" | "pathname" | "search">;
  requestId: string;
  clientAddress?: string;
}

export function headersForFunction(
  received: Headers,
  { address, requestId, clientAddress }: Arrival,
  { parameters }: RouteMatch,
): Map<string, string> {
  const headers = withoutInternal(received);
  headers.set(REQUEST_ID_HEADER, requestId);
  headers.set("x-fission-full-url", address.pathname + address.search);
  if (clientAddress) {
    const earlier = headers.get("x-forwarded-for");
    headers.set("x-forwarded-for", earlier ? `${earlier}, ${clientAddress}` : clientAddress);
  }
  if (!headers.has("x-forwarded-host")) headers.set("x-forwarded-host", address.host);
  for (const [name, value] of parameters) {
    // A header holds bytes, and Fission sends these as UTF-8. `Headers` refuses what no header may hold.
    const checked = new Headers({ [`x-fission-params-${name}`]: Buffer.from(value).toString("latin1") });
    for (const header of checked) headers.set(...header);
  }
  return headers;
}

/** For a call that the owner makes through the API, with headers of its choosing. */
export function headersForTrial(
  contentType: string | null,
  chosen: Record<string, string>,
  requestId: string,
): Map<string, string> {
  const headers = withoutInternal(new Headers(chosen));
  headers.delete("accept-encoding");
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

export function prepareForCaller(headers: Headers, { address: { pathname }, requestId }: Arrival): void {
  const unwanted: string[] = [];
  let setsCookies = false;
  headers.forEach((_, name) => {
    if (isInternal(name) || ORIGIN_WIDE.has(name)) unwanted.push(name);
    setsCookies ||= name === "set-cookie";
  });
  for (const name of unwanted) headers.delete(name);
  const base = setsCookies && /^\/+fn\/+[^/]+/.exec(decodeURI(pathname))?.[0];
  if (base) {
    const cookies = headers.getSetCookie();
    headers.delete("set-cookie");
    for (const cookie of cookies) headers.append("set-cookie", confined(cookie, base, pathname));
  }
  headers.append("content-security-policy", SANDBOX);
  headers.set(REQUEST_ID_HEADER, requestId);
}

/** Also without those that the next hop writes for itself. */
function withoutInternal(source: Headers): Map<string, string> {
  const headers = new Map<string, string>();
  source.forEach((value, name) => {
    if (name !== "host" && name !== "content-length" && !isInternal(name)) headers.set(name, value);
  });
  return headers;
}

function isInternal(name: string): boolean {
  return name[0] === "x" ? INTERNAL.test(name) : HOP_BY_HOP.has(name);
}
