import { TenantNames } from "#auth/tenant.ts";
import type { NetworkPolicy } from "#backends/local/sandbox/network/networks.ts";
import {
  type Destination,
  isLoopbackAddress,
  isOtherLoopback,
  parseDestination,
} from "#support/destination.ts";
import { Problem } from "#support/problem.ts";
import { type DataDirectory, FIRST_TENANT } from "./data-directory.ts";
import type { Settings } from "./settings.ts";

export function isLoopback(host: string): boolean {
  return host === "localhost" || isLoopbackAddress(host.replace(/^\[|\]$/g, ""));
}

/** A server on loopback is still public when a proxy stands in front of it, which the public URL tells. */
export function isServedBeyondLoopback(host: string, { SLESS_PUBLIC_URL: publicUrl }: Settings): boolean {
  return !isLoopback(host) || (publicUrl !== undefined && !isLoopback(new URL(publicUrl).hostname));
}

/** The policy of a server that is starting. The data directory remembers that it has been public. */
export function chooseNetwork(
  settings: Settings,
  directory: DataDirectory,
  host: string,
  listeners: ({ numericUrl: string } | undefined)[],
): NetworkPolicy {
  const isPublic = isServedBeyondLoopback(host, settings);
  if (isPublic) directory.notePublic();
  const urls = [...listeners.map((listener) => listener?.numericUrl), settings.SLESS_PUBLIC_URL];
  return networkPolicyOf(
    settings,
    directory.defaultNetwork(isPublic),
    urls.filter((url) => url !== undefined),
  );
}

/** The setting holds for every tenant. Without it, the data directory's default holds for all but the first. */
export function networkPolicyOf(
  settings: Settings,
  byDefault: NetworkPolicy["mode"],
  gateways: string[],
): NetworkPolicy {
  const { SLESS_FUNCTION_NETWORK: given, SLESS_EGRESS_ALLOW: entries } = settings;
  const mode = given ?? byDefault;
  const allowed = mode === "private" ? entries.map(destinationOnOneMachine) : [];
  const first = new TenantNames(settings.SLESS_NAMESPACE_PREFIX).tenantOf(FIRST_TENANT).namespace;
  return { mode, exempt: given ? undefined : first, allowed, gateways };
}

/** The setting is a cluster's too, where it may also name namespaces. */
function destinationOnOneMachine(entry: string): Destination {
  const destination = parseDestination(entry);
  if (destination && !isOtherLoopback(destination)) return destination;
  const rule = destination
    ? "of the loopback addresses, only 127.0.0.1 and ::1 can be opened"
    : "on one machine it must list addresses and CIDRs, such as 10.0.5.0/24 or 127.0.0.1:5432";
  throw new Problem("invalid", `SLESS_EGRESS_ALLOW has "${entry}", but ${rule}.`);
}
