import { type FissionTenant, FissionTenants } from "#backends/fission/cluster/installation.ts";
import type { ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import type { Background } from "#support/log.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { platformMade } from "./converge.ts";
import type { ProvisioningSettings } from "./settings.ts";

/** A way of telling Fission which namespaces to watch. */
export interface Registration {
  add(namespace: string): Promise<void>;
  remove(namespace: string): Promise<void>;
  /** The namespaces that are among these or known to Fission, but not both. */
  differences(namespaces: string[]): Promise<string[]>;
}

export interface ClusterOptions extends Background {
  settings: ProvisioningSettings;
  /** The default is true. Without Fission, registration is skipped. */
  hasFission?: boolean;
  /** Set with the pods driver. */
  buildNamespace?: string;
}

/** For cluster tenancy, in which Fission takes every namespace. */
export const noRegistration: Registration = {
  async add() {},
  async remove() {},
  differences: async () => [],
};

/** For dynamic tenancy. Fission's tenant controller makes the accounts, bindings and keys, and nothing restarts. */
export class TenantObjects implements Registration {
  constructor(
    private readonly store: ObjectStore,
    private readonly options: ClusterOptions,
  ) {}

  async add(namespace: string): Promise<void> {
    const { settings, signal } = this.options;
    const wanted: FissionTenant = { metadata: platformMade("", namespace), spec: { namespace } };
    let reason: string | undefined;
    const isReady = async (): Promise<boolean> => {
      const { metadata, status } = await ensure(this.store, FissionTenants, wanted);
      const ready = status?.conditions?.find(({ type }) => type === "Ready");
      reason = ready?.message;
      return ready?.status === "True" && !metadata.deletionTimestamp;
    };
    if (await waitUntil(isReady, settings.SLESS_REGISTRATION_TIMEOUT, signal)) return;
    throw new Problem(
      "unavailable",
      coded("namespace_not_registered", { namespace, cause: reason || say("tenant_controller_silent") }),
    );
  }

  async remove(namespace: string): Promise<void> {
    const { settings, signal, log } = this.options;
    const key = { namespace: "", name: namespace };
    await this.store.delete(FissionTenants, key);
    const isGone = async (): Promise<boolean> => !(await this.store.get(FissionTenants, key));
    if (!(await waitUntil(isGone, settings.SLESS_REGISTRATION_TIMEOUT, signal)))
      log.warn({ namespace }, "Fission's tenant controller has not let go of a namespace in time");
  }

  async differences(namespaces: string[]): Promise<string[]> {
    const known = new Set((await this.store.list(FissionTenants)).items.map(({ spec }) => spec.namespace));
    return [...known.symmetricDifference(new Set(namespaces))];
  }
}
