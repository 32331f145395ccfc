import { Namespaces } from "#store/core-kinds.ts";
import { operatorAccountOf } from "#tenants/provisioning/access.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";
import { type Cluster, discover } from "./cluster.ts";
import { lacking, needsOf } from "./reviews.ts";

const METRICS_API = "metrics.k8s.io/v1beta1";
const UPGRADE = "Install or upgrade the sless chart with driver=pods";

const serverRules = {
  everywhere: ["list,watch endpointslices.discovery.k8s.io"],
  atTenant: ["update deployments.apps"],
};

const operatorRules = {
  everywhere: [...serverRules.everywhere, "list,watch deployments.apps,jobs.batch,cronjobs.batch"],
  atBuilds: [
    "get,list,create,delete jobs.batch",
    "get,list pods",
    "get pods/log",
    "get,create,update secrets",
  ],
  forRoutes: ["list,watch,create,update,delete ingresses.networking.k8s.io"],
  atTenant: ["create deployments.apps,pods,horizontalpodautoscalers.autoscaling"],
};

export const podsChecks: Checks<Cluster> = {
  "build-namespace": buildNamespace,
  "pods-rbac": access,
  "metrics-api": metricsApi,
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
  const lacks = await lacking(cluster, [
    ...needsOf(server, serverRules.everywhere),
    ...needsOf(operator, operatorRules.everywhere),
    ...needsOf(operator, operatorRules.atBuilds, settings.SLESS_BUILD_NAMESPACE),
    ...needsOf(operator, settings.SLESS_PUBLIC_URL ? [] : operatorRules.forRoutes, server.namespace),
    ...(await cluster.tenants()).flatMap(({ namespace }) => [
      ...needsOf(server, serverRules.atTenant, namespace),
      ...needsOf(operator, operatorRules.atTenant, namespace),
    ]),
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
  const effect = "so functions and services with `replicas` above 1 do not scale up with load.";
  return status === 404
    ? warning(`The cluster has no ${METRICS_API}, ${effect}`, "Install metrics-server.")
    : warning(
        `${METRICS_API} answers with ${status}, ${effect}`,
        "See: kubectl describe apiservice v1beta1.metrics.k8s.io",
      );
}
