import { Namespaces } from "#store/core-kinds.ts";
import { operatorAccountOf } from "#tenants/provisioning/access.ts";
import { buildEgress } from "./build-egress.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";
import { type Cluster, discover } from "./cluster.ts";
import { lacking, needsOf } from "./reviews.ts";

const METRICS_API = "metrics.k8s.io/v1beta1";
const UPGRADE = "Install or upgrade the sless chart with driver=pods";

/** The server and the operator both build, deploy and call. */
const sharedRules = {
  everywhere: ["list,watch endpointslices.discovery.k8s.io,deployments.apps"],
  atBuilds: [
    "get,list,watch,create,update,delete jobs.batch",
    "get,list pods",
    "get pods/log",
    "get,create,update,delete secrets",
    "get,list,watch,create,update,delete configmaps",
  ],
  atTenant: ["create,update deployments.apps", "create pods,horizontalpodautoscalers.autoscaling"],
};

const ROUTE_RULES = ["list,watch,create,update,delete ingresses.networking.k8s.io"];

export const podsChecks: Checks<Cluster> = {
  "build-namespace": buildNamespace,
  "pods-rbac": access,
  "metrics-api": metricsApi,
  "build-egress": buildEgress,
};

async function buildNamespace({ store, settings }: Cluster): Promise<Verdict> {
  const name = settings.SLESS_BUILD_NAMESPACE;
  const found = await store.get(Namespaces, { namespace: "", name });
  if (found && !found.metadata.deletionTimestamp) return ok(`Builds run in the namespace ${name}.`);
  return failure(
    `The namespace ${name} is ${found ? "being deleted" : "missing"}, so no code can be built.`,
    `${UPGRADE}. SLESS_BUILD_NAMESPACE must be its pods.buildNamespace.`,
  );
}

async function access(cluster: Cluster): Promise<Verdict> {
  const { settings } = cluster;
  const server = { namespace: settings.SLESS_NAMESPACE, name: settings.SLESS_SERVICE_ACCOUNT };
  const operator = operatorAccountOf(server);
  const tenants = await cluster.tenants();
  const lacks = await lacking(cluster, [
    ...[server, operator].flatMap((account) => [
      ...needsOf(account, sharedRules.everywhere),
      ...needsOf(account, sharedRules.atBuilds, settings.SLESS_BUILD_NAMESPACE),
      ...tenants.flatMap(({ namespace }) => needsOf(account, sharedRules.atTenant, namespace)),
    ]),
    ...needsOf(operator, ["list,watch jobs.batch,cronjobs.batch,nodes"]),
    ...needsOf(operator, settings.SLESS_PUBLIC_URL ? [] : ROUTE_RULES, server.namespace),
  ]);
  if (!lacks) return ok("The server and the operator have the rights that the pods driver needs.");
  return failure(
    lacks,
    `${UPGRADE}. Ingresses are needed only without SLESS_PUBLIC_URL, so set that here if the server has it.`,
  );
}

async function metricsApi({ client }: Cluster): Promise<Verdict> {
  const status = await discover(client, METRICS_API);
  if (status === 200) return ok(`${METRICS_API} answers, so autoscalers can work.`);
  const effect =
    "so functions and services with `replicas` above 1 scale up only when calls wait, and not with their use of CPU.";
  return status === 404
    ? warning(`The cluster has no ${METRICS_API}, ${effect}`, "Install metrics-server.")
    : warning(
        `${METRICS_API} answers with ${status}, ${effect}`,
        "See: kubectl describe apiservice v1beta1.metrics.k8s.io",
      );
}
