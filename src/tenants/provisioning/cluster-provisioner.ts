import { Installation, type Tenancy } from "#backends/fission/cluster/installation.ts";
import { ResourceQuotas } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { once, waitUntil } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { ignoring, isProblem, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { admitFission, admitPlatform, operatorAccountOf } from "./access.ts";
import { type ClusterNetwork, inspectNetwork } from "./cluster-network.ts";
import { converge } from "./converge.ts";
import { isQuotaEnforced, LimitRanges, limitRangeFor, type ResolveQuota, writeQuota } from "./limits.ts";
import { NamespaceList } from "./namespace-list.ts";
import { applyPolicies, buildPolicies, type Policies, tenantPolicies } from "./network-policy.ts";
import { applyPodSecurity, podSecurityLevel } from "./pod-security.ts";
import { type ClusterOptions, noRegistration, type Registration, TenantObjects } from "./registration.ts";

const TIMEOUT_MS = 30_000;
/** So that tenants who are provisioned together share one look at the cluster's network. */
const INSPECTION_LIFETIME_MS = 30_000;

/** Sets up a tenant's existing Namespace in a cluster. Every method is idempotent. */
export class ClusterProvisioner {
  readonly #server: ObjectKey;
  readonly #hasFission: boolean;
  readonly #installation: Installation;
  readonly #registrations: Record<Tenancy, Registration>;
  #inspected?: { at: number; network: () => Promise<ClusterNetwork> };

  constructor(
    private readonly store: ObjectStore,
    private readonly options: ClusterOptions,
  ) {
    const { settings, hasFission = true } = options;
    this.#server = { namespace: settings.SLESS_NAMESPACE, name: settings.SLESS_SERVICE_ACCOUNT };
    this.#hasFission = hasFission;
    this.#installation = new Installation(store, settings.FISSION_SYSTEM_NAMESPACE);
    this.#registrations = {
      static: new NamespaceList(store, options),
      dynamic: new TenantObjects(store, options),
      cluster: noRegistration,
    };
  }

  /** Changes whenever the settings, or the cluster as it is now, would provision a tenant differently. */
  async revision(): Promise<string> {
    this.#inspected = undefined;
    return this.#revisionOn(await this.#network());
  }

  /**
   * Isolates a namespace before registering it with Fission, so that nothing runs there without limits.
   * Returns the revision that it applied.
   */
  async provision(namespace: string, resolveQuota: ResolveQuota): Promise<string> {
    const { store } = this;
    const { settings, log } = this.options;
    const [tenancy, network] = await Promise.all([this.#tenancy(), this.#network()]);
    if (this.#hasFission && !network.apiServer)
      log.warn({ namespace }, "The API server publishes no endpoints; name it in SLESS_EGRESS_ALLOW");

    await this.#grantAccess(namespace);
    await this.#applyPodSecurity(namespace);
    await converge(store, LimitRanges, limitRangeFor(namespace, settings));
    await applyPolicies(store, this.#policies(namespace, network));
    await this.applyQuota(namespace, resolveQuota);
    // A listed namespace that Fission may not read stalls Fission for every tenant.
    if (tenancy === "static") await admitFission(store, namespace, settings.FISSION_SYSTEM_NAMESPACE);
    await this.#registrations[tenancy].add(namespace);
    return this.#revisionOn(network);
  }

  /** Lets the pods driver's builds reach the cluster's DNS. */
  async provisionBuilds(): Promise<void> {
    const { buildNamespace } = this.options;
    if (buildNamespace) await applyPolicies(this.store, buildPolicies(buildNamespace, await this.#network()));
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
    return this.#hasFission ? this.#installation.tenancy() : "cluster";
  }

  #network(): Promise<ClusterNetwork> {
    if (!this.#inspected || Date.now() - this.#inspected.at > INSPECTION_LIFETIME_MS)
      this.#inspected = {
        at: Date.now(),
        network: once(() => inspectNetwork(this.store, this.options.settings)),
      };
    return this.#inspected.network();
  }

  #policies(namespace: string, network: ClusterNetwork): Policies {
    const { settings } = this.options;
    return tenantPolicies(namespace, { settings, network, hasFission: this.#hasFission });
  }

  #revisionOn(network: ClusterNetwork): string {
    const { settings } = this.options;
    return sha256Hex(
      JSON.stringify([
        this.#server,
        operatorAccountOf(this.#server),
        podSecurityLevel(settings, this.#hasFission),
        limitRangeFor("", settings),
        this.#policies("", network),
      ]),
    );
  }

  /** Some clusters reserve the label for administrators. Their default level may well admit the tenant's pods. */
  async #applyPodSecurity(namespace: string): Promise<void> {
    const { settings, log } = this.options;
    try {
      await applyPodSecurity(this.store, namespace, podSecurityLevel(settings, this.#hasFission));
    } catch (err) {
      if (!isProblem(err, "forbidden", "unauthorized", "invalid", "bad_request")) throw err;
      log.warn({ err, namespace }, "Could not set a Pod Security level; see SLESS_POD_SECURITY");
    }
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
