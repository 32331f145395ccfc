// The firewall of a private network, in nftables' language.

import { BlockList, isIP } from "node:net";
import { type Destination, familyOf, isLoopbackAddress, isOtherLoopback } from "#support/destination.ts";

/** pasta takes the address of its gateway for the machine's 127.0.0.1. */
export const MACHINE_LOOPBACK = "192.0.0.1";

const CLOSED_IPV4 = [
  ...["0.0.0.0/8", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"],
  // Carrier-grade NAT, link-local, protocol assignments, benchmarking, and everything from multicast upwards.
  ...["100.64.0.0/10", "169.254.0.0/16", "192.0.0.0/24", "198.18.0.0/15", "224.0.0.0/3"],
  // Azure serves a machine's own settings at this public address.
  "168.63.129.16/32",
].map(rangeOf);

/** Global unicast, and the prefix by which an IPv6-only network reaches IPv4. */
const OPEN_IPV6 = ["2000::/3", "64:ff9b::/96"].map(rangeOf);
/** Teredo and 6to4, whose addresses stand for IPv4 ones. */
const TUNNELLED_IPV6 = ["2001::/32", "2002::/16"].map(rangeOf);

const closedIpv4 = listOf(CLOSED_IPV4);
const openIpv6 = listOf(OPEN_IPV6);

/** Whether only the rule about the machine's own addresses could close it. */
export function isPublic({ address }: Destination): boolean {
  return isIP(address) === 4 ? !closedIpv4.check(address) : openIpv6.check(address, "ipv6");
}

export function covers(destinations: Destination[], { address, port }: Destination): boolean {
  const onPort = destinations.filter((other) => other.port === undefined || other.port === port);
  if (isLoopbackAddress(address)) return onPort.some((other) => isLoopbackAddress(other.address));
  return listOf(onPort).check(address, familyOf(address));
}

/** Whether the rules can forward it. They cannot send ::1 elsewhere, nor tell which ports a process keeps for itself. */
export function isForwarded(to: Destination): boolean {
  return (
    to.address !== "::1" && isLoopbackAddress(to.address) && !isOtherLoopback(to) && to.port !== undefined
  );
}

export function rulesOf(allowed: Destination[], own: Destination[]): string {
  const ownPublic = own.filter(isPublic);
  const ipv4 = [...CLOSED_IPV4, ...ownPublic.filter(({ address }) => isIP(address) === 4)];
  const closed = [...ipv4, ...ipv4.map(throughNat64), ...TUNNELLED_IPV6, ...ownPublic];
  const forwarded = allowed.filter(isForwarded);
  const open = [
    ...allowed.filter(({ address }) => !isLoopbackAddress(address)),
    ...forwarded.map(({ port }) => ({ address: MACHINE_LOOPBACK, port })),
  ];
  const neighbours = "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept";
  const lines = (rules: string[]): string => [...new Set(rules)].sort().join("\n");
  return `table inet sless {
chain refuse {
meta l4proto tcp reject with tcp reset
reject with icmpx type admin-prohibited
}
chain forwarding {
type nat hook output priority -100;
${lines(forwarded.map(({ port }) => `${matchOf({ address: "127.0.0.1", port })} dnat ip to ${MACHINE_LOOPBACK}`))}
}
chain leaving {
type nat hook postrouting priority 100;
ip saddr 127.0.0.0/8 ip daddr ${MACHINE_LOOPBACK} masquerade
}
chain outgoing {
type filter hook output priority 0; policy drop;
oifname "lo" accept
${neighbours}
${lines(open.map((to) => `${matchOf(to)} accept`))}
${lines(closed.map((to) => `${matchOf(to)} goto refuse`))}
meta nfproto ipv4 accept
${lines(OPEN_IPV6.map((to) => `${matchOf(to)} accept`))}
goto refuse
}
chain incoming {
type filter hook input priority 0; policy drop;
iifname "lo" accept
${neighbours}
ct state established,related accept
}
}`;
}

function matchOf({ address, prefix, port }: Destination): string {
  const range = prefix === undefined ? address : `${address}/${prefix}`;
  const ports = port === undefined ? "" : ` meta l4proto { tcp, udp } th dport ${port}`;
  return `${isIP(address) === 4 ? "ip" : "ip6"} daddr ${range}${ports}`;
}

function throughNat64({ address, prefix = 32 }: Destination): Destination {
  const digits = Buffer.from(address.split(".").map(Number)).toString("hex");
  return { address: `64:ff9b::${digits.slice(0, 4)}:${digits.slice(4)}`, prefix: 96 + prefix };
}

function rangeOf(cidr: string): Destination {
  const [address = "", prefix] = cidr.split("/");
  return { address, prefix: Number(prefix) };
}

function listOf(destinations: Destination[]): BlockList {
  const list = new BlockList();
  for (const { address, prefix } of destinations) {
    if (prefix === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, prefix, familyOf(address));
  }
  return list;
}
