// What a function's network needs to know about the machine's.
import { lookup } from "node:dns/promises";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { pause } from "#support/async.ts";
import type { Destination } from "#support/destination.ts";

export interface MachineNetwork {
  /** The addresses that lead to this machine. An IPv6 address stands for its whole subnet. */
  own: Destination[];
  /** An interface with a link-local IPv6 address, without which pasta turns IPv6 off. */
  ipv6Interface?: string;
  resolvConf: string;
}

const LOOKUP_MS = 2000;

/** Reads the kernel's tables, since `os.networkInterfaces` leaves out interfaces that have no carrier. */
export async function readMachineNetwork(): Promise<MachineNetwork> {
  const [routes, addresses, resolvConf] = await Promise.all([
    readFile("/proc/net/fib_trie", "utf8"),
    readFile("/proc/net/if_inet6", "utf8").catch(() => ""),
    readFile("/etc/resolv.conf", "utf8").catch(() => ""),
  ]);
  const ipv4 = [...routes.matchAll(/\|-- ([\d.]+)\n(?: +\/.*\n)*? +\/(\d+) \w+ LOCAL/g)].map(
    ([, address = "", prefix]) => ({ address, prefix: Number(prefix) }),
  );
  const ipv6 = [...addresses.matchAll(/^(\w{32}) \w+ (\w+) \w+ \w+ +(\S+)$/gm)].map(
    ([, digits = "", length = "", name]) => ({ digits, length: Number.parseInt(length, 16), name }),
  );
  return {
    own: [...ipv4, ...ipv6.map(({ digits, length }) => subnetOf(digits, length))],
    // Containers' interfaces come and go, so the choice falls on another if there is one.
    ipv6Interface: ipv6
      .filter(({ digits }) => digits.startsWith("fe80"))
      .map(({ name = "" }) => name)
      .sort((a, b) => Number(a.startsWith("veth")) - Number(b.startsWith("veth")))[0],
    resolvConf,
  };
}

/** A machine takes new temporary addresses from its subnet, and its neighbours there have no private ones. */
function subnetOf(digits: string, length: number): Destination {
  const prefix = Math.max(length, 48);
  const hostBits = BigInt(128 - prefix);
  const network = ((BigInt(`0x${digits}`) >> hostBits) << hostBits).toString(16).padStart(32, "0");
  return { address: network.replace(/.{4}(?!$)/g, "$&:"), prefix };
}

/** As the C library does, it falls back on loopback when none is named. */
export function resolversIn(resolvConf: string): string[] {
  const named = [...resolvConf.matchAll(/^nameserver[ \t]+(\S+)/gm)].map(([, address = ""]) => address);
  const usable = named.filter((address) => isIP(address) && !address.includes("%"));
  return usable.length > 0 ? usable : ["127.0.0.1"];
}

/** Where a connection to the URL goes. A name that does not resolve soon goes nowhere. */
export async function destinationsOf(url: URL): Promise<Destination[]> {
  const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (isIP(host)) return [{ address: host, port }];
  if (/(^|\.)localhost$/.test(host)) return [{ address: "127.0.0.1", port }];
  const found = await Promise.race([lookup(host, { all: true }).catch(() => []), pause(LOOKUP_MS)]);
  return (found ?? []).map(({ address }) => ({ address, port }));
}
