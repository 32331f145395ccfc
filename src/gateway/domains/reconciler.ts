import { type ConfigMap, ConfigMaps, Namespaces } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectStore } from "#store/store.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { isProblem } from "#support/problem.ts";
import type { Certificates } from "./certificates.ts";
import { type Dns, proofRecordOf } from "./dns.ts";
import { type Domain, domainIn, withDomain } from "./record.ts";

export interface DomainReconcilerOptions extends Background {
  store: ObjectStore;
  records: Informer<ConfigMap>;
  dns: Dns;
  certificates: Certificates;
  tenants: { get(namespace: string): unknown; onChange(listener: () => void): void };
}

type Outcome = { domain: Domain; againInMs?: number };

export function awaitingProof(domain: Domain): string {
  const { name, value } = proofRecordOf(domain);
  return say("domain_awaits_txt", { record: name, value });
}

/** Someone who has just asked is probably watching, so the wait between two looks grows with the age of the request. */
export function pollIntervalMs(since: string | undefined): number {
  return Math.min(Math.max((Date.now() - Date.parse(since ?? "")) / 10 || 0, 1000), 300_000);
}

/** Proves each domain, keeps its certificate, and removes it with its tenant. It runs until the signal aborts. */
export function reconcileDomains(options: DomainReconcilerOptions): ReconcileLoop {
  const { store, records, tenants, signal, log } = options;

  const reconcile: Reconcile = async (key) => {
    const object = await store.get(ConfigMaps, key);
    const before = domainIn(object);
    if (!object || !before) return undefined;
    // A tenant may be too new to be known from memory.
    if (
      !tenants.get(before.namespace) &&
      !(await store.get(Namespaces, { namespace: "", name: before.namespace }))
    ) {
      await store.delete(ConfigMaps, key, { resourceVersion: object.metadata.resourceVersion });
      return undefined;
    }
    const { domain, againInMs } = await (before.provedAt ? certify : prove)(options, before, object);
    if (JSON.stringify(domain) !== JSON.stringify(before))
      await store.update(ConfigMaps, withDomain(object, domain));
    return againInMs === undefined ? undefined : { againInMs };
  };

  const loop = new ReconcileLoop(reconcile, { name: "domains", concurrency: 16, signal, log });
  records.subscribe((key) => loop.enqueue(key));
  tenants.onChange(() => {
    if (signal.aborted) return;
    for (const object of records.all())
      if (!tenants.get(domainIn(object)?.namespace ?? "")) loop.enqueue(object.metadata);
  });
  return loop;
}

async function prove(
  { dns }: DomainReconcilerOptions,
  domain: Domain,
  { metadata }: ConfigMap,
): Promise<Outcome> {
  const againInMs = pollIntervalMs(metadata.creationTimestamp);
  try {
    const provedAt = (await dns.proves(domain)) ? new Date().toISOString() : undefined;
    return { domain: { ...domain, provedAt, message: undefined }, againInMs };
  } catch (error) {
    if (!isProblem(error)) throw error;
    return { domain: { ...domain, message: `${awaitingProof(domain)} ${error.message}` }, againInMs };
  }
}

async function certify(
  { certificates }: DomainReconcilerOptions,
  domain: Domain,
  object: ConfigMap,
): Promise<Outcome> {
  const { url, expiresAt, message, againInMs } = await certificates.ensure(domain.host, object);
  return {
    domain: { ...domain, url, message, certificateExpiresAt: expiresAt },
    againInMs: againInMs ?? (url && !message ? undefined : pollIntervalMs(domain.provedAt)),
  };
}
