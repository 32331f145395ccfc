// What of a cluster is in a backup. Controllers and the server make the rest again.

import type { Layout } from "#app/backup/backup-file.ts";
import { AUTH_SECRET } from "#backends/fission/cluster/installation.ts";
import * as fission from "#backends/fission/objects/kinds.ts";
import { Autoscalers } from "#backends/pods/kinds.ts";
import { slessKinds } from "#controller/objects.ts";
import {
  ConfigMaps,
  Deployments,
  Leases,
  Namespaces,
  ResourceQuotas,
  type Secret,
  Secrets,
  Services,
} from "#store/core-kinds.ts";
import { isPlatformMade, labels } from "#store/labels.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { RoleBindings, ServiceAccounts } from "#tenants/provisioning/access.ts";
import { LimitRanges } from "#tenants/provisioning/limits.ts";
import { NetworkPolicies } from "#tenants/provisioning/policy-rules.ts";

export interface SavedObject extends ApiObject {
  spec?: Record<string, unknown>;
  data?: Record<string, string>;
  status?: Record<string, unknown>;
}

/**
 * In the order of restoring. No pod may start before its namespace is confined. Each kind comes after those whose uids
 * it has in fields that cannot change. Quotas come last, since a tenant may hold more than its quota now allows.
 */
export const KINDS: Kind<SavedObject>[] = [
  ...[Namespaces, LimitRanges, NetworkPolicies, ServiceAccounts, RoleBindings],
  ...slessKinds.toReversed(),
  ...[Secrets, ConfigMaps, fission.Environments, fission.Packages, fission.Functions, fission.HttpTriggers],
  ...[fission.TimeTriggers, fission.WatchTriggers, fission.QueueTriggers, fission.Canaries],
  ...[Deployments, Services, Autoscalers, Leases, ResourceQuotas],
] as Kind<SavedObject>[];

/** Fission and Kubernetes make objects of these kinds too. */
const ONLY_OURS: Kind[] = [ServiceAccounts, RoleBindings, Deployments, Services, Autoscalers];

/** Their status is a record of what has happened, which no controller can work out again. */
export const WITH_STATUS: Kind[] = [...slessKinds, fission.Packages, fission.Canaries];

/** Keys, domains and how far each schedule has come. */
const HOME_LABELS = [labels.key, labels.domain, labels.schedules];

export function isTenant({ metadata }: ApiObject): boolean {
  return metadata.labels?.[labels.tenant] !== undefined && !metadata.deletionTimestamp;
}

export function isSavedAtHome(kind: Kind, { metadata }: ApiObject): boolean {
  return (kind === ConfigMaps || kind === Leases) && HOME_LABELS.some((label) => metadata.labels?.[label]);
}

export function isSavedInTenant(kind: Kind, object: ApiObject): boolean {
  const { name, labels: marks } = object.metadata;
  if (kind === Leases || marks?.["app.kubernetes.io/managed-by"] === "fission-tenant-controller")
    return false;
  if (kind === ConfigMaps) return name !== "kube-root-ca.crt";
  // These open nothing in another cluster.
  if (kind === Secrets)
    return name !== AUTH_SECRET && (object as Secret).type !== "kubernetes.io/service-account-token";
  return !ONLY_OURS.includes(kind) || isPlatformMade(object);
}

/** As kubectl names it. */
export function resourceOf({ apiVersion, plural }: Kind): string {
  return apiVersion.includes("/") ? `${plural}.${apiVersion.split("/")[0]}` : plural;
}

/** It has one object on each line. */
export function fileOf(kind: Kind): string {
  return `cluster/${resourceOf(kind)}.jsonl`;
}

export const clusterLayout: Layout = {
  isCluster: true,
  isKept: (path) => KINDS.some((kind) => fileOf(kind) === path),
  required: [fileOf(Namespaces)],
};
