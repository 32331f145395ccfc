import type { Quota } from "#tenants/quota.ts";

/** Receives the limits that were edited in the cluster by hand, and returns the quota to enforce. */
export type ResolveQuota = (edits: Partial<Quota>) => Promise<Quota>;

/** Sets up a tenant's existing Namespace in a cluster. Every method is idempotent. */
export interface Provisioner {
  /** Changes whenever the settings would provision a tenant differently. */
  readonly revision: string;
  provision(namespace: string, resolveQuota: ResolveQuota): Promise<void>;
  /** The part of `provision` that concerns the quota. */
  applyQuota(namespace: string, resolveQuota: ResolveQuota): Promise<void>;
  /** Returns the given namespaces that Fission does not watch, as after a `helm upgrade`, and others that it does. */
  misregistered(namespaces: string[]): Promise<string[]>;
  /** Makes Fission stop watching a namespace that is about to be deleted. */
  unregister(namespace: string): Promise<void>;
}
