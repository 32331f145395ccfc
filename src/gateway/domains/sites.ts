import { labelOf } from "#functions/app-host.ts";
import type { Site } from "#gateway/hosts.ts";
import type { ConfigMap } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { domainIn } from "./record.ts";

/** The domains that have been proved, by host. The map follows the records. */
export function provedSites(records: Informer<ConfigMap>): ReadonlyMap<string, Site> {
  const sites = new Map<string, Site>();
  records.subscribe((_, { before, after }) => {
    sites.delete(domainIn(before)?.host ?? "");
    const domain = domainIn(after);
    if (domain?.provedAt)
      sites.set(domain.host, { namespace: domain.namespace, label: labelOf(domain.function) });
  });
  return sites;
}
