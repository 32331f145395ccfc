import type { Quota } from "#tenants/quota.ts";

/** Is told which figures were edited in the cluster by hand, and answers with the quota to enforce. */
export type SettleQuota = (edits: Partial<Quota>) => Promise<Quota>;

/** Gives a tenant's Namespace, which exists already, what it needs in a cluster. Every call can be repeated. */
export interface Provisioner {
  /** Changes whenever the settings would give a tenant something else. */
  readonly revision: string;
  provision(namespace: string, settle: SettleQuota): Promise<void>;
  /** The part of `provision` that concerns the quota. */
  applyQuota(namespace: string, settle: SettleQuota): Promise<void>;
  /** Those of these that Fission does not know of, as after a `helm upgrade`, and any others that it does. */
  misregistered(namespaces: string[]): Promise<string[]>;
  /** Makes Fission let go of a namespace that is about to be deleted. */
  unregister(namespace: string): Promise<void>;
}
