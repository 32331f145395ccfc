// Asks the API server itself what each account may do, so that it does not matter which role grants it.
import { AUTH_SECRET } from "#fission/cluster/installation.ts";
import type { ObjectKey } from "#objects/store.ts";
import { slessKinds } from "#operator/objects.ts";
import { operatorAccountOf } from "#tenancy/provisioning/access.ts";
import { type Checks, failure, ok, someOf, type Verdict } from "./check.ts";
import type { Cluster } from "./cluster.ts";

interface Need {
  account: ObjectKey;
  /** As for `kubectl auth can-i`: `verb resource[.group][/name]`. The name `status` means that subresource. */
  action: string;
  namespace?: string;
}

const RBAC = "rbac.authorization.k8s.io";
const REVIEWS_AT_ONCE = 20;

/** Each `verbs resources` stands for all its pairs. */
function needsOf(account: ObjectKey, rules: string[], namespace?: string): Need[] {
  return rules.flatMap((rule) => {
    const [verbs = [], targets = []] = rule.split(" ").map((part) => part.split(","));
    return verbs.flatMap((verb) =>
      targets.map((target) => ({ account, action: `${verb} ${target}`, namespace })),
    );
  });
}

const SLESS_KINDS = slessKinds.map(({ plural }) => `${plural}.sless.io`).join();

const serverRules = {
  everywhere: [
    "list,watch,create,update,delete namespaces",
    "list,watch functions.fission.io,httptriggers.fission.io,packages.fission.io,environments.fission.io",
    `create,update rolebindings.${RBAC}`,
    `bind clusterroles.${RBAC}/sless-tenant-manager,clusterroles.${RBAC}/sless-tenant-operator`,
    `list,watch ${SLESS_KINDS}`,
  ],
  atHome: ["get,create,update,delete leases.coordination.k8s.io"],
  atFission: ["get services", "get,list deployments.apps", `get secrets/${AUTH_SECRET}`],
  atTenant: [
    "create functions.fission.io,secrets",
    "update resourcequotas",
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

/** With any other tenancy the pruner does not look at tenants' namespaces. */
const staticRules = { ...componentRules, storagesvc: ["list packages.fission.io"] };

export function accessChecks(cluster: Cluster): Checks {
  return {
    "server-rbac": () => serverAccess(cluster),
    "operator-rbac": () => operatorAccess(cluster),
    "fission-rbac": () => fissionAccess(cluster),
  };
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
    ...needsOf(server, serverRules.atHome, home),
    ...needsOf(server, serverRules.atFission, cluster.fissionNamespace),
    ...registering[await cluster.tenancy()],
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
    ...needsOf(operator, serverRules.atFission, cluster.fissionNamespace),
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

async function fissionAccess(cluster: Cluster): Promise<Verdict> {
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

/** Says which of the needs are not met, if any. */
async function lacking(cluster: Cluster, needs: Need[]): Promise<string | undefined> {
  const unmet: Need[] = [];
  for (let start = 0; start < needs.length; start += REVIEWS_AT_ONCE) {
    const batch = needs.slice(start, start + REVIEWS_AT_ONCE);
    const answers = await Promise.all(batch.map((need) => isMet(cluster, need)));
    unmet.push(...batch.filter((_, index) => !answers[index]));
  }
  const byAccount = Map.groupBy(unmet, ({ account }) => account.name);
  const sentences = [...byAccount].map(([account, needs]) => {
    const actions = needs.map(({ action, namespace }) => (namespace ? `${action} in ${namespace}` : action));
    return `${account} may not ${someOf(actions)}.`;
  });
  return sentences.join(" ") || undefined;
}

async function isMet({ client }: Cluster, { account, action, namespace }: Need): Promise<boolean> {
  const [, verb, resource, group = "", name] = action.match(/^(\w+) (\w+)(?:\.([^/]+))?(?:\/(.+))?$/) ?? [];
  const spec = {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${account.namespace}`],
    resourceAttributes: {
      verb,
      group,
      resource,
      namespace,
      [name === "status" ? "subresource" : "name"]: name,
    },
  };
  const { status } = await client.json<{ status: { allowed: boolean } }>({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    json: { spec },
  });
  return status.allowed;
}
