// How a tenant is stored on its Namespace.

import type { Tenant } from "#auth/tenant.ts";
import { annotations, isRemoving, labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, ObjectKey } from "#store/store.ts";
import { parseJson } from "#support/json.ts";
import { type Quota, quotaChanges } from "#tenants/quota.ts";

export interface TenantRecord {
  namespace: string;
  id: string;
  sub?: string;
  createdAt: string;
  lastActiveAt: string;
  suspended: boolean;
  /** The tenant's overrides of the default quota. */
  quota: Partial<Quota>;
}

export function namespaceKey(name: string): ObjectKey {
  return { namespace: "", name };
}

export function namespaceFor({ namespace, id, sub }: Tenant): ApiObject {
  return {
    metadata: {
      ...namespaceKey(namespace),
      labels: { [labels.madeBy]: PLATFORM, [labels.tenant]: id },
      annotations: { [annotations.subject]: sub, [annotations.lastActiveAt]: new Date().toISOString() },
    },
  };
}

export function recordOf({ metadata }: ApiObject): TenantRecord {
  const { name, creationTimestamp: createdAt = "", annotations: stored = {} } = metadata;
  const lastActiveAt = stored[annotations.lastActiveAt] ?? "";
  return {
    namespace: name,
    id: metadata.labels?.[labels.tenant] ?? "",
    sub: stored[annotations.subject],
    createdAt,
    lastActiveAt: Number.isNaN(Date.parse(lastActiveAt)) ? createdAt : lastActiveAt,
    suspended: stored[annotations.suspended] === "true",
    quota: ownQuotaIn(stored[annotations.quota]),
  };
}

function ownQuotaIn(annotation: string | undefined): Partial<Quota> {
  return (annotation && quotaChanges.safeParse(parseJson(annotation)).data) || {};
}

export function isLeaving(namespace: ApiObject): boolean {
  return Boolean(namespace.metadata.deletionTimestamp) || isRemoving(namespace);
}

/** Returns undefined until the tenant has been fully provisioned once. */
export function provisionedWith({ metadata }: ApiObject): string | undefined {
  return metadata.annotations?.[annotations.provisioned];
}
