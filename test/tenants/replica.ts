import { TenantNames } from "#auth/tenant.ts";
import { Namespaces } from "#store/core-kinds.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { KeyedLock } from "#support/async.ts";
import { silentLog } from "#support/log.ts";
import { defaultQuota } from "#tenants/quota.ts";
import { Tenants } from "#tenants/tenants.ts";

export const names = new TenantNames("fission-");
export const newTenant = () => names.tenantOf(`${crypto.randomUUID()}@example.com`);
export const namespaceKey = (name: string) => ({ namespace: "", name });
export const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();

export type Replica = Awaited<ReturnType<typeof startReplica>>;

/** The tenants of one server process, with what it logged. */
export async function startReplica(store: ObjectStore, { maxFunctions = 2 } = {}, partsFor = (_) => ({})) {
  const stop = new AbortController();
  const warnings: string[] = [];
  const log = {
    ...silentLog,
    warn: ({ err }, message) => warnings.push(err ? `${message}: ${err.message}` : message),
  };
  const { signal } = stop;
  const parts = { store, signal, log, lock: new KeyedLock(), ...partsFor({ signal, log }) };
  const tenants = await Tenants.start({ ...parts, names, defaults: defaultQuota(maxFunctions) });
  return {
    ...parts,
    tenants,
    warnings,
    /** A new tenant's namespace. */
    async signUp() {
      const tenant = newTenant();
      await tenants.ensure(tenant);
      return tenant.namespace;
    },
    [Symbol.dispose]: () => stop.abort(),
  };
}

export function annotate(store: ObjectStore, namespace: string, marks: Record<string, string>) {
  return modify(store, Namespaces, namespaceKey(namespace), ({ metadata }) =>
    Object.assign(metadata.annotations, marks),
  );
}

/** The same store, but `before` sees each call first, and may fail it. */
export function intercepted<T extends ObjectStore>(
  store: T,
  before: (method: string, kind, subject) => unknown,
): T {
  const wrap =
    (method: string) =>
    async (kind, subject, ...rest) => {
      await before(method, kind, subject);
      return store[method](kind, subject, ...rest);
    };
  return new Proxy(store, {
    get: (_, method: string) => (method === "watch" ? store.watch.bind(store) : wrap(method)),
  });
}
