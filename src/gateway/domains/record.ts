// A custom domain is a ConfigMap in the platform's own namespace. It is named after its host, so a host has one holder.
import type { ConfigMap } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { Labels, ObjectKey } from "#store/store.ts";
import { parseJson } from "#support/json.ts";
import { sha256Hex } from "#support/sha256.ts";

/** A stored format. */
export interface Domain {
  format: 1;
  host: string;
  /** The holder's. */
  namespace: string;
  function: string;
  /** When DNS showed that the holder owns the host. No request is served before that. */
  provedAt?: string;
  /** What it still waits for, or what is amiss with a certificate that still serves. */
  message?: string;
  /** Where it answers, once it has any certificate that it needs. */
  url?: string;
  certificateExpiresAt?: string;
}

const DATA_KEY = "domain.json";

export const DOMAIN_LABELS: Labels = { [labels.madeBy]: PLATFORM, [labels.domain]: "true" };

/** A host may be too long for a name, so a hash stands in for its end. */
export function objectNameOf(purpose: "domain" | "certificate", host: string): string {
  return `${purpose}-${host.replaceAll(".", "-").slice(0, 30)}-${sha256Hex(host).slice(0, 20)}`;
}

export function domainKey(home: string, host: string): ObjectKey {
  return { namespace: home, name: objectNameOf("domain", host) };
}

export function domainIn(object: ConfigMap | undefined): Domain | undefined {
  const record = Object(parseJson(object?.data?.[DATA_KEY]));
  return record.format === 1 ? record : undefined;
}

export function withDomain({ metadata }: ConfigMap, domain: Domain): ConfigMap {
  return {
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...DOMAIN_LABELS, [labels.domainHolder]: domain.namespace },
    },
    data: { [DATA_KEY]: JSON.stringify(domain) },
  };
}
