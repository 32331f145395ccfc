import { BlockList, isIP, isIPv6 } from "node:net";
import type { Peer } from "#invocation/runner.ts";
import { familyOf } from "#support/destination.ts";

/** A request as its caller sent it, before any proxy in front of the gateway. */
export interface Arrival {
  request: Request;
  requestId: string;
  scheme: string;
  /** With its port, if the caller named one. */
  host: string;
  /** In lower case, with no dot at its end. */
  hostname: string;
  pathname: string;
  search: string;
  clientAddress?: string;
  peer?: Peer;
  /** Told by its headers, since asking for the body would make a stream of it. */
  hasBody: boolean;
}

/** The proxies whose `X-Forwarded-*` headers are believed. */
export class TrustedProxies {
  readonly #ranges?: BlockList;

  /** Takes addresses and CIDRs. */
  constructor(ranges: string[]) {
    if (ranges.length === 0) return;
    this.#ranges = new BlockList();
    for (const range of ranges) {
      const [address = "", bits = isIPv6(address) ? 128 : 32] = range.split("/");
      this.#ranges.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  has(address: string | undefined): boolean {
    return address !== undefined && (this.#ranges?.check(address, familyOf(address)) ?? false);
  }

  /** Each proxy adds the address that called it, so the last one that is no proxy's is the client's. */
  clientIn(forwardedFor: string | null): string | undefined {
    const addresses = forwardedFor?.split(",").map(addressIn) ?? [];
    const index = addresses.findLastIndex((address) => !this.has(address));
    return addresses[Math.max(index, 0)];
  }
}

export function arrivalOf(
  request: Request,
  url: URL,
  peer: Peer | undefined,
  proxies: TrustedProxies,
): Arrival {
  // A URL makes a new string at each reading.
  const { protocol, host, hostname, pathname, search } = url;
  const { headers } = request;
  const arrival = {
    request,
    requestId: crypto.randomUUID(),
    scheme: protocol === "https:" ? "https" : "http",
    host,
    hostname: withoutFinalDot(hostname),
    pathname,
    search,
    clientAddress: peer?.address,
    peer,
    hasBody: Number(headers.get("content-length")) > 0 || headers.has("transfer-encoding"),
  };
  return proxies.has(peer?.address) ? asForwarded(arrival, proxies) : arrival;
}

function asForwarded(arrival: Arrival, proxies: TrustedProxies): Arrival {
  const { headers } = arrival.request;
  const firstOf = (name: string): string => headers.get(name)?.split(",", 1)[0]?.trim() ?? "";
  // Traefik says `wss` for a WebSocket.
  const protocol = /^(?:http|ws)(s?)$/i.exec(firstOf("x-forwarded-proto"));
  const scheme = protocol ? `http${protocol[1]?.toLowerCase()}` : arrival.scheme;
  const { host, hostname } = URL.parse(`${scheme}://${firstOf("x-forwarded-host")}`) ?? arrival;
  const clientAddress = proxies.clientIn(headers.get("x-forwarded-for")) ?? arrival.clientAddress;
  return { ...arrival, scheme, host, hostname: withoutFinalDot(hostname), clientAddress };
}

/** Some proxies add the port. */
function addressIn(entry: string): string | undefined {
  const address = entry.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  return isIP(address) ? address : undefined;
}

export function withoutFinalDot(hostname: string): string {
  return hostname.endsWith(".") ? hostname.slice(0, -1) : hostname;
}
