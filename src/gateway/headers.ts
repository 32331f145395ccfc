import { REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { PREFIX_HEADER } from "#languages/adapter.ts";
import { confinedCookie, locationUnder, mountOf, prefixOf } from "./prefix.ts";
import type { RouteMatch } from "./route-table.ts";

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
  address: Pick<URL, "protocol" | "host" | "hostname" | "pathname" | "search">;
  requestId: string;
  clientAddress?: string;
}

export function headersForFunction(
  received: Headers,
  { address, requestId, clientAddress }: Arrival,
  { parameters, path }: RouteMatch,
): Map<string, string> {
  const headers = withoutInternal(received);
  headers.set(REQUEST_ID_HEADER, requestId);
  headers.set("x-fission-full-url", address.pathname + address.search);
  if (clientAddress) {
    const earlier = headers.get("x-forwarded-for");
    headers.set("x-forwarded-for", earlier ? `${earlier}, ${clientAddress}` : clientAddress);
  }
  if (!headers.has("x-forwarded-host")) headers.set("x-forwarded-host", address.host);
  if (!headers.has("x-forwarded-proto")) headers.set("x-forwarded-proto", address.protocol.slice(0, -1));
  headers.set(PREFIX_HEADER, prefixOf(address.pathname, path));
  for (const [name, value] of parameters) {
    // A header holds bytes, and Fission sends these as UTF-8. `Headers` refuses what no header may hold.
    const checked = new Headers({ [`x-fission-params-${name}`]: Buffer.from(value).toString("latin1") });
    for (const header of checked) headers.set(...header);
  }
  return headers;
}

/** For a call that the owner makes through the API, with headers of its choosing. */
export function headersForTestInvoke(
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

export function prepareForCaller(headers: Headers, { address, requestId }: Arrival, match: RouteMatch): void {
  const { pathname } = address;
  const unwanted: string[] = [];
  let setsCookies = false;
  let location: string | undefined;
  headers.forEach((value, name) => {
    if (isInternal(name) || ORIGIN_WIDE.has(name)) unwanted.push(name);
    setsCookies ||= name === "set-cookie";
    if (name === "location") location = value;
  });
  for (const name of unwanted) headers.delete(name);
  const mount = (setsCookies || location) && mountOf(pathname, match);
  if (location && mount) headers.set("location", locationUnder(mount, location, address.host));
  const base = setsCookies && /^\/+fn\/+[^/]+/.exec(decodeURI(pathname))?.[0];
  if (base) {
    const cookies = headers.getSetCookie();
    headers.delete("set-cookie");
    for (const cookie of cookies)
      headers.append("set-cookie", confinedCookie(cookie, { base, mount: mount || undefined, pathname }));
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
