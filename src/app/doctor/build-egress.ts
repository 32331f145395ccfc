import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { DNS_PORT } from "#tenants/provisioning/cluster-dns.ts";
import { internet, PRIVATE_RANGES } from "#tenants/provisioning/network-policy.ts";
import { ok, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

/** The settings with a URL that builds download from. */
const DOWNLOADS = /^SLESS_(S3_ENDPOINT|NPM_REGISTRY|PIP_INDEX_URL|GO_PROXY|COMPOSER_REPOSITORY|GEM_MIRROR)$/;

/** A policy sees a Service's pods and not its address, so any rule of the administrator's is taken to be right. */
export async function buildEgress(cluster: Cluster): Promise<Verdict> {
  const { settings } = cluster;
  const urls = Object.entries(settings).flatMap(([name, url]) =>
    url && DOWNLOADS.test(name) ? [String(url)] : [],
  );
  if (settings.SLESS_REGISTRY) urls.push(`https://${settings.SLESS_REGISTRY}`);
  const hosts = [...new Set(urls.map((url) => new URL(url).hostname))];
  const arePrivate = await Promise.all(hosts.map(isPrivate));
  const hidden = hosts.filter((_, index) => arePrivate[index]);
  if (hidden.length === 0) return ok("Nothing that builds need has a private address.");

  const policies = await cluster.policiesIn(settings.SLESS_BUILD_NAMESPACE);
  const hasOwnRule = policies
    .filter(({ metadata }) => metadata.name !== "cluster-dns")
    .flatMap(({ spec }) => spec.egress ?? [])
    .some(
      ({ to, ports }) => !isDeepStrictEqual(to, internet) && !ports?.every(({ port }) => port === DNS_PORT),
    );
  if (hasOwnRule)
    return ok(`Builds have a rule for private addresses, which must cover ${hidden.join(", ")}.`);
  return warning(
    `Where policies are enforced, builds cannot reach the private addresses of ${hidden.join(", ")}.`,
    "Add them to the chart's pods.buildEgress.",
  );
}

async function isPrivate(host: string): Promise<boolean> {
  const ranges = new BlockList();
  for (const [network = "", prefix] of PRIVATE_RANGES.map((range) => range.split("/")))
    ranges.addSubnet(network, Number(prefix));
  const found = await lookup(host, { all: true, family: 4 }).catch(() => []);
  return found.some(({ address }) => ranges.check(address));
}
