import { AUTH_SECRET } from "#backends/fission/cluster/installation.ts";
import { slessKinds } from "#controller/objects.ts";
import { operatorAccountOf } from "#tenants/provisioning/access.ts";
import { type Checks, failure, ok, type Verdict } from "./check.ts";
import type { Cluster } from "./cluster.ts";
import { lacking, type Need, needsOf } from "./reviews.ts";

const RBAC = "rbac.authorization.k8s.io";
const SLESS_KINDS = slessKinds.map(({ plural }) => `${plural}.sless.io`).join();

const serverRules = {
  everywhere: [
    "list,watch,create,update,delete namespaces",
    "list,watch functions.fission.io,httptriggers.fission.io,timetriggers.fission.io,packages.fission.io,environments.fission.io",
    `create,update rolebindings.${RBAC}`,
    `bind clusterroles.${RBAC}/sless-tenant-manager,clusterroles.${RBAC}/sless-tenant-operator`,
    `list,watch ${SLESS_KINDS}`,
    "get,list services",
    "get customresourcedefinitions.apiextensions.k8s.io/ciliumnetworkpolicies.cilium.io",
  ],
  atHome: ["get,list,create,update,delete leases.coordination.k8s.io"],
  forDomains: ["list,watch,create,update,delete configmaps", "get,create,update ingresses.networking.k8s.io"],
  atFission: ["get services", "get,list deployments.apps", `get secrets/${AUTH_SECRET}`],
  atTenant: [
    "create functions.fission.io,secrets",
    "update resourcequotas,networkpolicies.networking.k8s.io,ciliumnetworkpolicies.cilium.io",
    "list pods",
    "create triggers.sless.io",
  ],
};

const operatorRules = {
  everywhere: ["list,watch namespaces,functions.fission.io", `list,watch ${SLESS_KINDS}`],
  atTenant: ["update functions.sless.io/status", "create functions.fission.io,events"],
};

/** One right from each role that a component needs in a tenant's namespace. */
const componentRules: Record<string, string[]> = {
  executor: ["watch functions.fission.io", "create deployments.apps"],
  buildermgr: ["watch packages.fission.io", "create deployments.apps"],
  router: ["watch httptriggers.fission.io"],
  timer: ["watch timetriggers.fission.io"],
};

/** With any other tenancy, the pruner does not look at tenants' namespaces. */
const staticRules = { ...componentRules, storagesvc: ["list packages.fission.io"] };

export const accessChecks: Checks<Cluster> = { "server-rbac": serverAccess, "operator-rbac": operatorAccess };

function needsAtFission(cluster: Cluster, account: Need["account"]): Need[] {
  return cluster.usesFission ? needsOf(account, serverRules.atFission, cluster.fissionNamespace) : [];
}

async function serverAccess(cluster: Cluster): Promise<Verdict> {
  const { SLESS_NAMESPACE: home, SLESS_SERVICE_ACCOUNT: name } = cluster.settings;
  const server = { namespace: home, name };
  const registering = {
    static: [
      ...needsOf(server, ["update deployments.apps"], cluster.fissionNamespace),
      ...needsOf(server, [`bind clusterroles.${RBAC}/sless-fission-workloads`]),
    ],
    dynamic: needsOf(server, ["get,list,create,delete fissiontenants.fission.io"]),
    cluster: [],
  };
  const lacks = await lacking(cluster, [
    ...needsOf(server, serverRules.everywhere),
    ...needsOf(server, [...serverRules.atHome, ...serverRules.forDomains], home),
    ...needsAtFission(cluster, server),
    ...(cluster.usesFission ? registering[await cluster.tenancy()] : []),
    ...(await cluster.tenants()).flatMap(({ namespace }) => needsOf(server, serverRules.atTenant, namespace)),
  ]);
  if (!lacks) return ok(`The account ${home}/${name} has the rights that the server needs.`);
  return failure(
    lacks,
    "Install or upgrade the sless chart, and restart the server. SLESS_NAMESPACE and SLESS_SERVICE_ACCOUNT must name its account.",
  );
}

async function operatorAccess(cluster: Cluster): Promise<Verdict> {
  const { SLESS_NAMESPACE: home, SLESS_SERVICE_ACCOUNT: name } = cluster.settings;
  const operator = operatorAccountOf({ namespace: home, name });
  const lacks = await lacking(cluster, [
    ...needsOf(operator, operatorRules.everywhere),
    ...needsOf(operator, serverRules.atHome, home),
    ...needsAtFission(cluster, operator),
    ...(await cluster.tenants()).flatMap(({ namespace }) =>
      needsOf(operator, operatorRules.atTenant, namespace),
    ),
  ]);
  if (!lacks) return ok(`The account ${home}/${operator.name} has the rights that the operator needs.`);
  return failure(
    lacks,
    "Upgrade the sless chart, and restart the server, which admits the operator to every tenant's namespace.",
  );
}

export async function fissionAccess(cluster: Cluster): Promise<Verdict> {
  const [tenants, components] = await Promise.all([cluster.tenants(), cluster.components()]);
  const rules: Record<string, string[]> =
    (await cluster.tenancy()) === "static" ? staticRules : componentRules;
  const needs = tenants.flatMap(({ namespace }) => [
    ...components.flatMap(({ metadata, spec }) => {
      const name = spec.template.spec.serviceAccountName ?? `fission-${metadata.name}`;
      return needsOf({ namespace: metadata.namespace, name }, rules[metadata.name] ?? [], namespace);
    }),
    ...needsOf({ namespace, name: "fission-fetcher" }, ["get packages.fission.io,secrets"], namespace),
    ...needsOf({ namespace, name: "fission-builder" }, ["get packages.fission.io"], namespace),
  ]);
  const lacks = await lacking(cluster, needs);
  if (!lacks) return ok(`Fission has its rights in every tenant's namespace (${tenants.length}).`);
  return failure(
    lacks,
    "Restart the server, which provisions every tenant again. With dynamic tenancy, see: kubectl describe fissiontenants",
  );
}
