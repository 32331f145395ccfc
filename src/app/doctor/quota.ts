import { variableOf } from "#backends/fission/cluster/installation.ts";
import { type Deployment, ResourceQuotas } from "#store/core-kinds.ts";
import { mapInBatches } from "#support/async.ts";
import { LimitRanges } from "#tenants/provisioning/limits.ts";
import { containerOf, quotaDefaultsOf } from "#tenants/provisioning/settings.ts";
import { amountOf, type Resources, standingPods } from "#tenants/quota.ts";
import type { TenantRecord } from "#tenants/tenants.ts";
import { type Checks, failure, ok, READS_AT_ONCE, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

type Limit = [resource: string, amount: string | number];

interface Room {
  pods: number;
  /** The resource that runs out first. */
  bound: string;
  hasFetchers: boolean;
}

/** Maps each quota resource to the container field that uses it and the variable that sets it for the fetcher. */
const quotaResources: Record<string, [field: keyof Resources, variable: string]> = {
  "requests.cpu": ["requestsCpu", "FETCHER_MINCPU"],
  "requests.memory": ["requestsMemory", "FETCHER_MINMEM"],
  "limits.cpu": ["limitsCpu", "FETCHER_MAXCPU"],
  "limits.memory": ["limitsMemory", "FETCHER_MAXMEM"],
};

/** With the pods driver a tenant also needs a candidate and a job. */
const SPARE_PODS = 2;

export const quotaChecks: Checks<Cluster> = { "default-quota": defaultQuota, quotas: tenantsQuotas };

async function defaultQuota(cluster: Cluster): Promise<Verdict> {
  const { settings } = cluster;
  const quota = quotaDefaultsOf(settings.MAX_FUNCTIONS_PER_USER, settings);
  const limits = Object.entries(quotaResources).map(([resource, [field]]): Limit => [resource, quota[field]]);
  const executor = await executorOf(cluster);
  const room = roomIn([["pods", quota.pods], ...limits], containerOf(settings), executor);
  const verdict = verdictOn(room, quota.functions, "Raise or unset the server's SLESS_QUOTA_ settings.");
  return { ...verdict, message: `A new tenant: ${verdict.message}` };
}

/** Tenants with the same verdict share a line. */
async function tenantsQuotas(cluster: Cluster): Promise<Verdict[]> {
  const judged = await mapInBatches(await cluster.tenants(), READS_AT_ONCE, async (tenant) => ({
    namespace: tenant.namespace,
    verdict: await tenantsQuota(cluster, tenant),
  }));
  return [...Map.groupBy(judged, ({ verdict }) => verdict.message).values()].flatMap((alike) => {
    const who = someOf(alike.map(({ namespace }) => namespace));
    return alike.slice(0, 1).map(({ verdict }) => ({ ...verdict, message: `${who}: ${verdict.message}` }));
  });
}

async function tenantsQuota(cluster: Cluster, { namespace, quota }: TenantRecord): Promise<Verdict> {
  const [quotas, ranges] = await Promise.all([
    cluster.store.list(ResourceQuotas, { namespace }),
    cluster.store.list(LimitRanges, { namespace }),
  ]);
  const usual = ranges.items.flatMap(({ spec }) => spec.limits).find(({ type }) => type === "Container");
  const container = {
    requestsCpu: usual?.defaultRequest?.cpu,
    requestsMemory: usual?.defaultRequest?.memory,
    limitsCpu: usual?.default?.cpu,
    limitsMemory: usual?.default?.memory,
  };
  const limits = quotas.items.flatMap(({ spec }) => Object.entries(spec.hard ?? {}));
  return verdictOn(
    roomIn(limits, container, await executorOf(cluster)),
    quota.functions ?? cluster.settings.MAX_FUNCTIONS_PER_USER,
    "Run `sless tenants quota <tenant> --reset` or raise that figure, and delete any ResourceQuota but user-quota. Restarting the server restores the LimitRange.",
  );
}

async function executorOf(cluster: Cluster): Promise<Deployment | undefined> {
  return cluster.usesFission ? cluster.component("executor") : undefined;
}

/** A pod has a runtime and, with Fission, a fetcher. Each gets the LimitRange's defaults for unset resources. */
function roomIn(limits: Limit[], container: Partial<Resources>, executor?: Deployment): Room | undefined {
  const rooms = limits.flatMap(([bound, amount]): Omit<Room, "hasFetchers">[] => {
    if (bound === "pods" || bound === "count/pods") return [{ bound, pods: amountOf(amount) }];
    const resource = quotaResources[bound] ?? quotaResources[`requests.${bound}`];
    if (!resource) return [];
    const [field, variable] = resource;
    const runtime = container[field];
    // Kubernetes refuses a container that does not say how much of a limited resource it takes.
    if (!runtime) return [{ bound: `${bound}, for which no LimitRange has a default`, pods: 0 }];
    const fetcher = executor ? amountOf(variableOf(executor, variable) || runtime) : 0;
    const perPod = amountOf(runtime) + fetcher;
    return [{ bound, pods: Math.floor(Number((amountOf(amount) / perPod).toPrecision(12))) }];
  });
  const [tightest] = rooms.sort((a, b) => a.pods - b.pods);
  return tightest && { ...tightest, hasFetchers: executor !== undefined };
}

function verdictOn(room: Room | undefined, functions: number, remedy: string): Verdict {
  if (!room)
    return warning("no quota limits the pods.", "Restart the server, which provisions every tenant again.");
  const fits = `the quota fits ${room.pods} pods${room.hasFetchers ? " with their fetchers" : ""} (bound by ${room.bound})`;
  const { pooled, builders } = standingPods(functions);
  const needed = functions + (room.hasFetchers ? pooled + builders : SPARE_PODS);
  if (room.pods >= needed || functions === 0) return ok(`${fits}.`);
  const pools = room.hasFetchers ? ", with their languages' pools and builders," : "";
  const message = `${fits}, and ${functions} functions${pools} need at least ${needed}.`;
  return room.pods === 0 ? failure(message, remedy) : warning(message, remedy);
}
