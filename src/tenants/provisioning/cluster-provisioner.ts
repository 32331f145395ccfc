import { Installation, type Tenancy } from "#backends/fission/cluster/installation.ts";
import { ResourceQuotas } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { admitFission, admitPlatform, operatorAccountOf } from "./access.ts";
import { converge } from "./converge.ts";
import { isQuotaEnforced, LimitRanges, limitRangeFor, type ResolveQuota, writeQuota } from "./limits.ts";
import { NamespaceList } from "./namespace-list.ts";
import { apiServerRule, NetworkPolicies, networkPolicyFor } from "./network-policy.ts";
import { type ClusterOptions, noRegistration, type Registration, TenantObjects } from "./registration.ts";

const TIMEOUT_MS = 30_000;

/** Sets up a tenant's existing Namespace in a cluster. Every method is idempotent. */
export class ClusterProvisioner {
  /** Changes whenever the settings would provision a tenant differently. */
  readonly revision: string;
  readonly #server: ObjectKey;
  readonly #installation: Installation;
  readonly #registrations: Record<Tenancy, Registration>;

  constructor(
    private readonly store: ObjectStore,
    private readonly options: ClusterOptions,
  ) {
    const { settings } = options;
    this.#server = { namespace: settings.SLESS_NAMESPACE, name: settings.SLESS_SERVICE_ACCOUNT };
    this.revision = sha256Hex(
      JSON.stringify([
        this.#server,
        operatorAccountOf(this.#server),
        limitRangeFor("", settings),
        networkPolicyFor("", settings, undefined),
      ]),
    );
    this.#installation = new Installation(store, settings.FISSION_SYSTEM_NAMESPACE);
    this.#registrations = {
      static: new NamespaceList(store, options),
      dynamic: new TenantObjects(store, options),
      cluster: noRegistration,
    };
  }

  /** Isolates a namespace before registering it with Fission, so that nothing runs there without limits. */
  async provision(namespace: string, resolveQuota: ResolveQuota): Promise<void> {
    const { store } = this;
    const { settings, log } = this.options;
    const [tenancy, apiServer] = await Promise.all([this.#tenancy(), apiServerRule(store)]);
    if (!apiServer)
      log.warn({ namespace }, "The API server publishes no endpoints; name it in SLESS_EGRESS_ALLOW");

    await this.#grantAccess(namespace);
    await converge(store, LimitRanges, limitRangeFor(namespace, settings));
    await converge(store, NetworkPolicies, networkPolicyFor(namespace, settings, apiServer));
    await this.applyQuota(namespace, resolveQuota);
    // A listed namespace that Fission may not read stalls Fission for every tenant.
    if (tenancy === "static") await admitFission(store, namespace, settings.FISSION_SYSTEM_NAMESPACE);
    await this.#registrations[tenancy].add(namespace);
  }

  async applyQuota(namespace: string, resolveQuota: ResolveQuota): Promise<void> {
    await writeQuota(this.store, namespace, resolveQuota);
    const isEnforced = (): Promise<boolean> => isQuotaEnforced(this.store, namespace, this.options);
    if (await waitUntil(isEnforced, TIMEOUT_MS, this.options.signal)) return;
    throw new Problem("unavailable", coded("quota_not_counted", { namespace }));
  }

  /** Returns the given namespaces that Fission does not watch, as after a `helm upgrade`, and others that it does. */
  async misregistered(namespaces: string[]): Promise<string[]> {
    return this.#registrations[await this.#tenancy()].differences(namespaces);
  }

  /** Makes Fission stop watching a namespace that is about to be deleted. */
  async unregister(namespace: string): Promise<void> {
    await this.#registrations[await this.#tenancy()].remove(namespace);
  }

  async #tenancy(): Promise<Tenancy> {
    return this.options.hasFission === false ? "cluster" : this.#installation.tenancy();
  }

  /** A new binding takes a moment to reach the API server's authorizer. */
  async #grantAccess(namespace: string): Promise<void> {
    const { signal } = this.options;
    await admitPlatform(this.store, namespace, this.#server);
    const isAdmitted = async (): Promise<boolean> =>
      (await this.store.list(ResourceQuotas, { namespace }).catch(ignoring("forbidden"))) !== undefined;
    if (await waitUntil(isAdmitted, TIMEOUT_MS, signal)) return;
    throw new Problem("unavailable", coded("server_has_no_rights", { namespace }));
  }
}
