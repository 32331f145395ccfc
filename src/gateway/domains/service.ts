import { labelOf } from "#functions/app-host.ts";
import { type Hosts, isAtOrUnder } from "#gateway/hosts.ts";
import type { RouteIndex } from "#gateway/route-index.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { type ConfigMap, ConfigMaps } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { canonicalHost, validateHost } from "#support/host-name.ts";
import { coded, say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { addressRecordOf, type Dns, proofRecordOf } from "./dns.ts";
import type { DomainView } from "./protocol.ts";
import { awaitingProof } from "./reconciler.ts";
import { DOMAIN_LABELS, type Domain, domainIn, domainKey, withDomain } from "./record.ts";

export interface DomainServiceOptions {
  store: ObjectStore;
  lock: Lock;
  /** The platform's own namespace. */
  home: string;
  dns: Dns;
  hosts: Hosts;
  reservedHosts: string[];
  /** No tenant may have these either, nor any host below them. */
  reservedDomains: string[];
  mostPerTenant: number;
  functions: FunctionSource;
  routes: RouteIndex;
  /** Fails unless the function exists, if only as a deploy that is under way. */
  requireFunction(key: ObjectKey): Promise<unknown>;
}

/** What tenants do with their custom domains. The reconciler then proves each, and gets its certificate. */
export class DomainService {
  constructor(private readonly options: DomainServiceOptions) {}

  async list(namespace: string): Promise<DomainView[]> {
    const views = (await this.#recordsOf(namespace)).map((object) => this.#viewOf(object));
    return views.sort((a, b) => (a.host < b.host ? -1 : 1));
  }

  async show(namespace: string, host: string): Promise<DomainView> {
    return this.#viewOf(await this.#held(namespace, host));
  }

  async add(fn: ObjectKey, text: string): Promise<DomainView> {
    const { store, lock, home, mostPerTenant, requireFunction } = this.options;
    const { namespace } = fn;
    const host = this.#claimable(text);
    await requireFunction(fn);
    const domain: Domain = { format: 1, host, namespace, function: fn.name };
    const key = domainKey(home, host);
    const stored = await lock.run(`${namespace}/domains/all`, () =>
      retryOnConflict(async () => {
        const current = await store.get(ConfigMaps, key);
        if (current) await this.#checkTakeover(domainIn(current), domain);
        if ((await this.#recordsOf(namespace)).length >= mostPerTenant)
          throw new Problem("limit_reached", coded("domain_limit_reached", { limit: mostPerTenant }));
        if (current)
          return store.update(
            ConfigMaps,
            withDomain(current, { ...domain, provedAt: new Date().toISOString() }),
          );
        const created = await store
          .create(ConfigMaps, withDomain({ metadata: key }, domain))
          .catch(ignoring("already_exists"));
        return (
          created ?? Promise.reject(new Problem("conflict", coded("domain_claimed_meanwhile", { host })))
        );
      }),
    );
    return this.#viewOf(stored);
  }

  /** Points a domain at another function, and keeps its proof and its certificate. */
  async move(fn: ObjectKey, host: string): Promise<DomainView> {
    const { store, requireFunction } = this.options;
    await requireFunction(fn);
    const stored = await retryOnConflict(async () => {
      const current = await this.#held(fn.namespace, host);
      return store.update(ConfigMaps, withDomain(current, { ...recordIn(current), function: fn.name }));
    });
    return this.#viewOf(stored);
  }

  remove(namespace: string, host: string): Promise<unknown> {
    return retryOnConflict(async () => {
      const { metadata } = await this.#held(namespace, host);
      return this.options.store.delete(ConfigMaps, metadata, { resourceVersion: metadata.resourceVersion });
    });
  }

  #claimable(text: string): string {
    const { reservedHosts, reservedDomains } = this.options;
    const flaw = validateHost(text);
    if (flaw) throw new Problem("bad_request", coded("host_invalid", { flaw }));
    const host = canonicalHost(text);
    if (reservedHosts.includes(host) || reservedDomains.some((domain) => isAtOrUnder(domain, host)))
      throw new Problem("forbidden", coded("host_is_platforms", { host }));
    return host;
  }

  /** DNS decides between two tenants, so that a claim cannot keep a host from its owner. */
  async #checkTakeover(held: Domain | undefined, wanted: Domain): Promise<void> {
    const { dns } = this.options;
    if (held?.namespace === wanted.namespace)
      throw new Problem(
        "already_exists",
        coded("domain_already_yours", { host: held.host, name: held.function }),
      );
    const isOwner = await dns.proves(wanted).catch(ignoring("unavailable"));
    if (isOwner && !(held && (await dns.proves(held)))) return;
    const { name, value } = proofRecordOf(wanted);
    throw new Problem(
      "already_exists",
      coded("domain_of_other_tenant", { host: wanted.host, value, record: name }),
    );
  }

  async #recordsOf(namespace: string): Promise<ConfigMap[]> {
    const { store, home } = this.options;
    const selection = { namespace: home, labels: { ...DOMAIN_LABELS, [labels.domainHolder]: namespace } };
    return (await store.list(ConfigMaps, selection)).items;
  }

  async #held(namespace: string, host: string): Promise<ConfigMap> {
    const { store, home } = this.options;
    const object = await store.get(ConfigMaps, domainKey(home, canonicalHost(host)));
    if (object && domainIn(object)?.namespace === namespace) return object;
    throw new Problem("not_found", coded("no_such_domain", { host }));
  }

  #viewOf(object: ConfigMap): DomainView {
    const domain = recordIn(object);
    const { host, url, certificateExpiresAt } = domain;
    return {
      host,
      function: domain.function,
      ...this.#stateOf(domain),
      url: url ?? null,
      dns: [proofRecordOf(domain), addressRecordOf(host, this.options.hosts.publicHostname)],
      certificate_expires_at: certificateExpiresAt ?? null,
      created_at: object.metadata.creationTimestamp ?? null,
    };
  }

  #stateOf(domain: Domain): Pick<DomainView, "state" | "message"> {
    const { functions, routes } = this.options;
    const { namespace, function: name, provedAt, url, message } = domain;
    if (!provedAt) return { state: "waiting_for_dns", message: message ?? awaitingProof(domain) };
    if (!url) return { state: "waiting_for_certificate", message: message ?? say("certificate_requested") };
    if (!functions.get({ namespace, name }))
      return { state: "waiting_for_function", message: say("domain_function_not_deployed", { name }) };
    if (routes.routesOfSite({ namespace, label: labelOf(name) }).isEmpty)
      return {
        state: "waiting_for_function",
        message: say("domain_function_without_route", { name }),
      };
    return { state: "ready", message: message ?? null };
  }
}

function recordIn(object: ConfigMap): Domain {
  const domain = domainIn(object);
  if (domain) return domain;
  throw new Problem("unavailable", coded("domain_record_damaged", { name: object.metadata.name }));
}
