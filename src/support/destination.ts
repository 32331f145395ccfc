import { isIP } from "node:net";

/** An address or a range of them, on one port or on all. */
export interface Destination {
  address: string;
  prefix?: number;
  port?: number;
}

const IPV4 = /^(?<address>[\d.]+)(?:\/(?<prefix>\d+))?(?::(?<port>\d+))?$/;
const BARE_IPV6 = /^(?<address>[\da-f:]+)(?:\/(?<prefix>\d+))?$/i;
const BRACKETED_IPV6 = /^\[(?<address>[\da-f]*:[\da-f:]+)(?:\/(?<prefix>\d+))?\](?::(?<port>\d+))?$/i;

/** Reads `10.0.0.5`, `10.0.0.0/8:5432`, `fd00::/8`, `[fd00::5]:5432` or `localhost:5432`. */
export function parseDestination(text: string): Destination | undefined {
  const numeric = text.replace(/^localhost(?=:|$)/, "127.0.0.1");
  const parts = (IPV4.exec(numeric) ?? BARE_IPV6.exec(numeric) ?? BRACKETED_IPV6.exec(numeric))?.groups;
  if (!parts?.address || !isIP(parts.address)) return undefined;
  const [prefix, port] = [parts.prefix, parts.port].map((digits) => (digits ? Number(digits) : undefined));
  if (prefix !== undefined && prefix > (isIP(parts.address) === 4 ? 32 : 128)) return undefined;
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined;
  return { address: canonical(parts.address), prefix, port };
}

function canonical(address: string): string {
  return isIP(address) === 6 ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
}

export function isLoopbackAddress(address: string): boolean {
  return address === "::1" || (isIP(address) === 4 && address.startsWith("127."));
}

/** Whether it is on loopback and yet neither 127.0.0.1 nor ::1, which are the two that pasta forwards to. */
export function isOtherLoopback({ address, prefix = 32 }: Destination): boolean {
  const isWholeRange = address === "127.0.0.0" && prefix < 32;
  return isLoopbackAddress(address) && !["127.0.0.1", "::1"].includes(address) && !isWholeRange;
}

export function familyOf(address: string): "ipv4" | "ipv6" {
  return address.includes(":") ? "ipv6" : "ipv4";
}
