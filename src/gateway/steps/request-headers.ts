// Makes the headers that a function sees.

import { prefixOf } from "#gateway/prefix.ts";
import { connectionOptions, HOP_BY_HOP } from "#invocation/hop-by-hop.ts";
import { REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { PREFIX_HEADER } from "#languages/adapter.ts";
import { holdsCredential } from "#support/credentials.ts";
import type { RoutedRequest } from "./routing.ts";

/** Only the platform writes these. Servers of the CGI family read _ as -, so that spelling must go too. */
const PLATFORMS = /^x[-_](fission[-_]|sless[-_]|test[-_]sub$)/;
/** A caller could claim any address with these. The gateway writes its own, from a trusted proxy's if there is one. */
const FORWARDING =
  /^(forwarded|x[-_]real[-_]ip|x[-_]forwarded[-_](for|host|port|prefix|proto|protocol|scheme|server|ssl))$/;

/** Those of a request to the API that are meant for the function. */
const PASSED_ON = ["content-type", "idempotency-key", "traceparent", "tracestate"];

const VIA = "1.1 sless";

export function isPlatformHeader(name: string): boolean {
  return name[0] === "x" && PLATFORMS.test(name);
}

export function headersForFunction({ arrival, match }: RoutedRequest): Map<string, string> {
  const { request, requestId, scheme, host, pathname, search, clientAddress } = arrival;
  const headers = endToEnd(request.headers, isForwarding);
  headers.set(REQUEST_ID_HEADER, requestId);
  headers.set("x-fission-full-url", pathname + search);
  if (clientAddress) headers.set("x-forwarded-for", clientAddress);
  headers.set("x-forwarded-host", host);
  headers.set("x-forwarded-proto", scheme);
  headers.set(PREFIX_HEADER, prefixOf(pathname, match.path));
  const earlier = headers.get("via");
  headers.set("via", earlier ? `${earlier}, ${VIA}` : VIA);
  for (const [name, value] of match.parameters) {
    // A header holds bytes, and Fission sends these as UTF-8. `Headers` refuses what no header may hold.
    const checked = new Headers({ [`x-fission-params-${name}`]: Buffer.from(value).toString("latin1") });
    for (const header of checked) headers.set(...header);
  }
  return headers;
}

/** For a call that the owner makes through the API, with headers of its choosing. */
export function headersForTestInvoke(
  sent: Headers,
  chosen: Record<string, string>,
  requestId: string,
): Map<string, string> {
  const headers = endToEnd(new Headers(chosen), (name) => name === "accept-encoding");
  if (holdsCredential(headers.get("authorization") ?? "")) headers.delete("authorization");
  for (const name of PASSED_ON) {
    const value = sent.get(name);
    if (value && !headers.has(name)) headers.set(name, value);
  }
  headers.set(REQUEST_ID_HEADER, requestId);
  return headers;
}

function isForwarding(name: string): boolean {
  return (name[0] === "x" || name[0] === "f") && FORWARDING.test(name);
}

/** The headers that are meant for the function, without those that the next hop writes for itself. */
function endToEnd(source: Headers, isUnwanted: (name: string) => boolean): Map<string, string> {
  const headers = new Map<string, string>();
  let connection: string | undefined;
  source.forEach((value, name) => {
    if (name === "connection") connection = value;
    if (name === "host" || name === "content-length" || HOP_BY_HOP.has(name)) return;
    if (!isPlatformHeader(name) && !isUnwanted(name)) headers.set(name, value);
  });
  if (connection !== "keep-alive") for (const name of connectionOptions(connection)) headers.delete(name);
  return headers;
}
