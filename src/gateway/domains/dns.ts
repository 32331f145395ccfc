// What a tenant must put in DNS, and the lookups that check it.

import { Resolver } from "node:dns/promises";
import { isIP } from "node:net";
import { coded } from "#support/messages/index.ts";
import { Problem, systemCodeOf } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";

export interface DnsRecord {
  type: "TXT" | "CNAME" | "A" | "AAAA";
  name: string;
  value: string;
}

interface Claim {
  host: string;
  namespace: string;
}

/** It is no secret: it only names the tenant, and only the host's owner can publish it. */
export function proofRecordOf({ host, namespace }: Claim): DnsRecord {
  return {
    type: "TXT",
    name: `_sless.${host}`,
    value: `sless-${sha256Hex(`${namespace} ${host}`).slice(0, 32)}`,
  };
}

export function addressRecordOf(host: string, platformHostname: string): DnsRecord {
  const value = platformHostname.replace(/^\[|\]$/g, "");
  return { type: ({ 4: "A", 6: "AAAA" } as const)[isIP(value) as 4 | 6] ?? "CNAME", name: host, value };
}

export class Dns {
  /** Without `servers`, it asks the system's. */
  constructor(private readonly servers: string[] = []) {}

  async proves(claim: Claim): Promise<boolean> {
    const { name, value } = proofRecordOf(claim);
    const records = await this.#lookUp(name, (resolver) => resolver.resolveTxt(name));
    // A long text arrives in parts.
    return records.some((parts) => parts.join("").trim() === value);
  }

  async hasAddress(host: string): Promise<boolean> {
    if ((await this.#lookUp(host, (resolver) => resolver.resolve4(host))).length > 0) return true;
    return (await this.#lookUp(host, (resolver) => resolver.resolve6(host))).length > 0;
  }

  /** Each lookup has a resolver of its own, which would otherwise remember that a record was missing. */
  async #lookUp<T>(name: string, query: (resolver: Resolver) => Promise<T[]>): Promise<T[]> {
    const resolver = new Resolver({ timeout: 2000, tries: 2 });
    if (this.servers.length > 0) resolver.setServers(this.servers);
    try {
      return await query(resolver);
    } catch (error) {
      const code = systemCodeOf(error);
      if (code === "ENOTFOUND" || code === "ENODATA") return [];
      throw new Problem("unavailable", coded("dns_silent", { name, cause: code }), { cause: error });
    }
  }
}
