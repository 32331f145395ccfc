import { isDeepStrictEqual } from "node:util";
import { kindOf, type ResourceQuota, ResourceQuotas } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import type { ApiObject, ObjectKey, ObjectStore } from "#store/store.ts";
import { retryOnConflict } from "#store/writes.ts";
import { MB } from "#support/bodies.ts";
import { parseJson } from "#support/json.ts";
import { amountOf, type Quota } from "#tenants/quota.ts";
import { platformMade } from "./converge.ts";
import { containerOf, type ProvisioningSettings } from "./settings.ts";

/** Receives the limits that were edited in the cluster by hand, and returns the quota to enforce. */
export type ResolveQuota = (edits: Partial<Quota>) => Promise<Quota>;

type Amounts = Record<string, string>;

interface LimitRange extends ApiObject {
  spec: { limits: { type: string; default: Amounts; defaultRequest: Amounts; max: Amounts }[] };
}

export const LimitRanges = kindOf<LimitRange>("v1", "LimitRange");

/** Builders may need this much, however little functions are allowed. */
const LEAST_MAX_MEMORY_MB = 1024;

export function limitRangeFor(namespace: string, settings: ProvisioningSettings): LimitRange {
  const { requestsCpu, requestsMemory, limitsCpu, limitsMemory } = containerOf(settings);
  const maxMb = Math.max(
    settings.SLESS_MAX_MEMORY_MB,
    LEAST_MAX_MEMORY_MB,
    Math.ceil(amountOf(limitsMemory) / MB),
  );
  const container = {
    type: "Container",
    default: { cpu: limitsCpu, memory: limitsMemory },
    defaultRequest: { cpu: requestsCpu, memory: requestsMemory },
    max: { cpu: settings.SLESS_CONTAINER_MAX_CPU, memory: maxMb % 1024 ? `${maxMb}Mi` : `${maxMb / 1024}Gi` },
  };
  return { metadata: platformMade(namespace, "user-limits"), spec: { limits: [container] } };
}

/** The ResourceQuota also counts a function's candidate. */
const OBJECTS_PER_FUNCTION = 2;

/** Maps each ResourceQuota resource to its `Quota` field and a function that reads the value back. */
const resources: [resource: string, field: keyof Quota, read: (amount: string) => string | number][] = [
  ["count/functions.fission.io", "functions", (amount) => Math.ceil(amountOf(amount) / OBJECTS_PER_FUNCTION)],
  ["count/packages.fission.io", "packages", amountOf],
  ["pods", "pods", amountOf],
  ["requests.cpu", "requestsCpu", String],
  ["requests.memory", "requestsMemory", String],
  ["limits.cpu", "limitsCpu", String],
  ["limits.memory", "limitsMemory", String],
];

function quotaKey(namespace: string): ObjectKey {
  return { namespace, name: "user-quota" };
}

/** A concurrent edit causes a conflict and a retry, so no edit is lost. */
export function writeQuota(store: ObjectStore, namespace: string, resolveQuota: ResolveQuota): Promise<void> {
  return retryOnConflict(async () => {
    const key = quotaKey(namespace);
    const current = await store.get(ResourceQuotas, key);
    const present = current?.spec.hard ?? {};
    const ours = limitsFor(await resolveQuota(current ? editsIn(current) : {}), present);
    const metadata = current?.metadata ?? platformMade(namespace, key.name);
    const annotated = { ...metadata.annotations, [annotations.appliedQuota]: JSON.stringify(ours) };
    const wanted = {
      ...current,
      metadata: { ...metadata, annotations: annotated },
      spec: { ...current?.spec, hard: { ...present, ...ours } },
    };
    if (!current) await store.create(ResourceQuotas, wanted);
    else if (!isDeepStrictEqual(wanted, current)) await store.update(ResourceQuotas, wanted);
  });
}

/** Kubernetes enforces a quota's status, not its spec, and nothing at all until usage has been counted. */
export async function isQuotaEnforced(
  store: ObjectStore,
  namespace: string,
  { hasFission = true } = {},
): Promise<boolean> {
  const quota = await store.get(ResourceQuotas, quotaKey(namespace));
  return (
    isDeepStrictEqual(quota?.status?.hard, quota?.spec.hard) &&
    resources
      .filter(([resource]) => hasFission || !resource.endsWith(".fission.io"))
      .every(([resource]) => quota?.status?.used?.[resource] !== undefined)
  );
}

/** A limit that already equals the wanted amount keeps its spelling. */
function limitsFor(quota: Quota, present: Amounts): Amounts {
  const wanted = { ...quota, functions: quota.functions * OBJECTS_PER_FUNCTION };
  return Object.fromEntries(
    resources.map(([resource, field, read]) => {
      const amount = present[resource];
      const isRight = amount !== undefined && amountOf(read(amount)) === amountOf(quota[field]);
      return [resource, isRight ? amount : String(wanted[field])];
    }),
  );
}

function editsIn({ metadata, spec }: ResourceQuota): Partial<Quota> {
  const applied: Amounts = Object(parseJson(metadata.annotations?.[annotations.appliedQuota]));
  return Object.fromEntries(
    resources.flatMap(([resource, field, read]) => {
      const [amount, ours] = [spec.hard?.[resource], applied[resource]];
      if (amount === undefined || (ours !== undefined && amountOf(amount) === amountOf(ours))) return [];
      return [[field, read(amount)]];
    }),
  );
}
