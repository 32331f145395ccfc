/** These headers apply to one connection, and are never passed on (RFC 9110, section 7.6.1). */
export const HOP_BY_HOP: ReadonlySet<string> = new Set([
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

/** The options of a `Connection` header. A header that one of them names is hop-by-hop too. */
export function connectionOptions(value: string | null | undefined): string[] {
  return value?.toLowerCase().match(/[\w!#$%&'*+.^`|~-]+/g) ?? [];
}

export function withoutHopByHop(headers: Headers): Headers {
  for (const name of [...connectionOptions(headers.get("connection")), ...HOP_BY_HOP]) headers.delete(name);
  return headers;
}
