// Wires the gateway, with its hosts and its custom domains.
import { tmpdir } from "node:os";
import type { Authenticator } from "#auth/authenticator.ts";
import { TrustedProxies } from "#gateway/arrival.ts";
import { ByteBudget } from "#gateway/bodies/byte-budget.ts";
import { type Certificates, withoutCertificates } from "#gateway/domains/certificates.ts";
import { Dns } from "#gateway/domains/dns.ts";
import { reconcileDomains } from "#gateway/domains/reconciler.ts";
import { DOMAIN_LABELS } from "#gateway/domains/record.ts";
import { DomainService } from "#gateway/domains/service.ts";
import { provedSites } from "#gateway/domains/sites.ts";
import { Gateway, type GatewayOptions } from "#gateway/gateway.ts";
import { Hosts } from "#gateway/hosts.ts";
import { OpenSockets } from "#gateway/websockets/open-sockets.ts";
import { Throttle } from "#invocation/throttle.ts";
import { ConfigMaps } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { LeaderWork } from "#store/lease-lock.ts";
import type { ObjectKey } from "#store/store.ts";
import { untilAborted } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import { bodyLimitOf } from "./settings.ts";
import type { Process, Stores } from "./stores.ts";
import type { InvocationWiring } from "./wire-invocation.ts";

export interface GatewayPorts extends Stores {
  publicUrl: string;
  certificates?: Certificates;
  /** Holds the request bodies that do not fit in memory. */
  bodyDirectory?: string;
}

export interface HostWiring {
  hosts: Hosts;
  domains: DomainService;
  reconcile: LeaderWork;
}

/** These never belong to a tenant, wherever the platform is installed. */
const INTERNAL_DOMAINS = ["localhost", "local", "svc"];

export async function wireHosts(
  ports: GatewayPorts,
  { index, routes }: InvocationWiring,
  { settings, signal, log }: Process,
  requireFunction: (key: ObjectKey) => Promise<unknown>,
): Promise<HostWiring> {
  const { store, lock, names, tenants, publicUrl } = ports;
  const { SLESS_NAMESPACE: home, SLESS_APPS_DOMAIN: appsDomain, SLESS_INGRESS_HOST: ingressHost } = settings;
  const records = await Informer.start(store, ConfigMaps, {
    namespace: home,
    labels: DOMAIN_LABELS,
    signal,
    log,
  });
  const hosts = new Hosts({ publicUrl, appsDomain, names, domains: provedSites(records) });
  const dns = new Dns(settings.SLESS_DNS_SERVERS);
  const certificates = ports.certificates ?? withoutCertificates((host) => hosts.urlAt(host));
  return {
    hosts,
    domains: new DomainService({
      ...{ store, lock, home, dns, hosts, routes, requireFunction },
      functions: index,
      reservedDomains: [...INTERNAL_DOMAINS, appsDomain ?? []].flat(),
      reservedHosts: [hosts.publicHostname, ingressHost ?? []].flat(),
      mostPerTenant: settings.SLESS_MAX_DOMAINS,
    }),
    async reconcile(term) {
      reconcileDomains({ store, records, dns, certificates, tenants, signal: term, log });
      // An order that is under way is not waited for. The next leader makes it again.
      await untilAborted(term);
    },
  };
}

export function wireGateway(
  { names, tenants, bodyDirectory = tmpdir() }: GatewayPorts,
  { index, routes, invoker, asyncCalls }: InvocationWiring,
  { settings, log }: Process,
  parts: { hosts: Hosts; authenticator: Authenticator; platform: GatewayOptions["platform"] },
): { gateway: Gateway; sockets: OpenSockets } {
  const budgetOf = (setting: "SLESS_BODY_MEMORY_MB" | "SLESS_BODY_DISK_MB"): ByteBudget =>
    new ByteBudget({ bytes: settings[setting] * MB, setting });
  const sockets = new OpenSockets({
    functions: index,
    isSuspended: (namespace) => tenants.isSuspended(namespace),
  });
  const gateway = new Gateway({
    ...{ ...parts, routes, names, sockets, asyncCalls, log },
    proxies: new TrustedProxies(settings.SLESS_TRUSTED_PROXIES),
    rootNamespace: settings.SLESS_ROOT_TENANT && names.namespaceNamedBy(settings.SLESS_ROOT_TENANT),
    functions: index,
    runner: invoker,
    bodies: {
      limit: bodyLimitOf(settings),
      memory: budgetOf("SLESS_BODY_MEMORY_MB"),
      disk: budgetOf("SLESS_BODY_DISK_MB"),
      directory: bodyDirectory,
      waiting: new Throttle({ rate: 0, concurrency: settings.SLESS_CONCURRENCY_LIMIT }),
    },
  });
  return { gateway, sockets };
}
