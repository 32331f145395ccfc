import { Installation, type Tenancy, unlessForbidden } from "#backends/fission/cluster/installation.ts";
import { ResourceQuotas } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { admitFission, admitOperator, admitServer, operatorAccountOf } from "./access.ts";
import { converge } from "./converge.ts";
import { isQuotaEnforced, LimitRanges, limitRangeFor, writeQuota } from "./limits.ts";
import { NamespaceList } from "./namespace-list.ts";
import { apiServerRule, NetworkPolicies, networkPolicyFor } from "./network-policy.ts";
import type { Provisioner, ResolveQuota } from "./provisioner.ts";
import { type ClusterOptions, noRegistration, type Registration, TenantObjects } from "./registration.ts";

const TIMEOUT_MS = 30_000;

/** Isolates a namespace before registering it with Fission, so that nothing runs there without limits. */
export class ClusterProvisioner implements Provisioner {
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
    if (
      await waitUntil(
        () => isQuotaEnforced(this.store, namespace, this.options),
        TIMEOUT_MS,
        this.options.signal,
      )
    )
      return;
    throw new Problem(
      "unavailable",
      `Kubernetes has not counted the quota of ${namespace} yet. Try again shortly.`,
    );
  }

  async misregistered(namespaces: string[]): Promise<string[]> {
    return this.#registrations[await this.#tenancy()].differences(namespaces);
  }

  async unregister(namespace: string): Promise<void> {
    await this.#registrations[await this.#tenancy()].remove(namespace);
  }

  async #tenancy(): Promise<Tenancy> {
    return this.options.hasFission === false ? "cluster" : this.#installation.tenancy();
  }

  /** A new binding takes a moment to reach the API server's authorizer. */
  async #grantAccess(namespace: string): Promise<void> {
    const { signal } = this.options;
    await admitOperator(this.store, namespace, operatorAccountOf(this.#server));
    await admitServer(this.store, namespace, this.#server);
    const isAdmitted = async (): Promise<boolean> =>
      (await unlessForbidden(this.store.list(ResourceQuotas, { namespace }))) !== undefined;
    if (await waitUntil(isAdmitted, TIMEOUT_MS, signal)) return;
    throw new Problem(
      "unavailable",
      `The server has no rights in ${namespace}. SLESS_NAMESPACE and SLESS_SERVICE_ACCOUNT must name its own account.`,
    );
  }
}
