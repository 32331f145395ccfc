import {
  FissionTenants,
  listedNamespaces,
  NAMESPACES_VARIABLE,
  variableOf,
} from "#backends/fission/cluster/installation.ts";
import { kindOf } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import { type Checks, failure, ok, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

const OLDEST_MINOR = 22;
const NEWEST_MINOR = 27;
const SUPPORTED = `v1.${OLDEST_MINOR} to v1.${NEWEST_MINOR}`;

const PolicyBindings = kindOf("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding");
/** The chart makes it, and says why. */
const STATUS_POLICY = "sless-function-status";

/** Those that still reach tenants, whatever sless does. */
const KNOWN_FAULTS = [
  {
    mendedIn: 23,
    fault:
      "a function holds the token that reads its namespace's Secrets, and Fission's storage and executor ask nobody who they are.",
  },
  {
    mendedIn: 25,
    fault:
      "a function that is changed with kubectl or Fission's CLI can serve old code on some of its routes, and a builder's slow start can fail a build.",
  },
];

export const fissionChecks: Checks<Cluster> = {
  fission: version,
  "fission-faults": knownFaults,
  tenancy,
  "function-status": statusPolicy,
  restarts,
  namespaces: async (cluster) => [await watched(cluster), ...(await unadopted(cluster))],
  archives: pruner,
};

async function version(cluster: Cluster): Promise<Verdict> {
  if (!(await cluster.components()).some(({ metadata }) => metadata.name === "executor")) {
    return failure(
      `Fission is not installed in the namespace ${cluster.fissionNamespace}.`,
      "Install its Helm chart, or set FISSION_SYSTEM_NAMESPACE to where it runs. If the server has the pods driver, set SLESS_DRIVER=pods here too.",
    );
  }
  const found = await cluster.fissionVersion();
  if (!found) {
    const message = "Neither the executor's image nor its chart label names a version.";
    return { status: "unchecked", message, remedy: `Make sure that it is one of ${SUPPORTED}.` };
  }
  if (found.minor < OLDEST_MINOR)
    return failure(`Fission ${found.name} is too old.`, `Upgrade it to one of ${SUPPORTED}.`);
  return found.minor > NEWEST_MINOR
    ? warning(
        `Fission ${found.name} is newer than this release knows.`,
        `Upgrade sless, or use ${SUPPORTED}.`,
      )
    : ok(`Fission ${found.name} is installed.`);
}

async function knownFaults(cluster: Cluster): Promise<Verdict[]> {
  const { minor = NEWEST_MINOR } = (await cluster.fissionVersion()) ?? {};
  return KNOWN_FAULTS.filter(({ mendedIn }) => minor < mendedIn).map(({ mendedIn, fault }) =>
    warning(`Before Fission v1.${mendedIn}, ${fault}`, `Upgrade Fission to v1.${NEWEST_MINOR}.`),
  );
}

async function tenancy(cluster: Cluster): Promise<Verdict> {
  const mode = await cluster.tenancy();
  if (mode !== "static") return ok(`Tenancy is ${mode}: a sign-up restarts nothing.`);
  return warning(
    "Tenancy is static: one tenant's code can read another's archives, and each sign-up restarts Fission.",
    "If tenants are strangers, use Fission v1.27 with the Helm value tenancy.mode=dynamic.",
  );
}

async function statusPolicy(cluster: Cluster): Promise<Verdict[]> {
  if ((await cluster.tenancy()) !== "dynamic") return [];
  if (await cluster.store.get(PolicyBindings, { namespace: "", name: STATUS_POLICY }))
    return [ok("Fission is kept from writing the status of pooled Functions.")];
  return [
    failure(
      `The admission policy ${STATUS_POLICY} is missing, so a pooled function stops answering within 1,000 calls.`,
      "Upgrade the chart of sless with fission.staticTenancy=false. Then restart Fission's router and executor.",
    ),
  ];
}

async function restarts(cluster: Cluster): Promise<Verdict> {
  if (variableOf(await cluster.component("executor"), "ADOPT_EXISTING_RESOURCES") === "true")
    return ok("The executor keeps its Deployments through a restart.");
  return warning(
    "A restart of Fission's executor deletes the pods of every function.",
    "Set Fission's Helm value executor.adoptExistingResources=true.",
  );
}

async function watched(cluster: Cluster): Promise<Verdict> {
  const tenants = (await cluster.tenants()).map(({ namespace }) => namespace);
  const watchers = await watchersOf(cluster);
  const incomplete = watchers.filter(({ namespaces }) =>
    tenants.some((tenant) => !namespaces.includes(tenant)),
  );
  const missed = tenants.filter((tenant) =>
    incomplete.some(({ namespaces }) => !namespaces.includes(tenant)),
  );
  if (missed.length === 0) return ok(`Fission watches every tenant's namespace (${tenants.length}).`);
  return failure(
    `Fission does not watch ${someOf(missed)}: missing from ${incomplete.map(({ name }) => name).join(", ")}.`,
    "Restart the server, which registers every tenant again. If that does not help, its log says why.",
  );
}

/** Returns each list that must contain a namespace for Fission to watch it. */
async function watchersOf(cluster: Cluster): Promise<{ name: string; namespaces: string[] }[]> {
  const mode = await cluster.tenancy();
  if (mode === "cluster") return [];
  if (mode === "static") {
    return (await cluster.components())
      .filter((it) => it.metadata.name === "executor" || variableOf(it, NAMESPACES_VARIABLE) !== undefined)
      .map((it) => ({ name: it.metadata.name, namespaces: listedNamespaces(it) }));
  }
  const ready = (await cluster.store.list(FissionTenants)).items.filter(({ status }) =>
    status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
  );
  return [{ name: "the FissionTenants that are Ready", namespaces: ready.map(({ spec }) => spec.namespace) }];
}

async function unadopted(cluster: Cluster): Promise<Verdict[]> {
  const unlabelled = (await cluster.namespaces())
    .filter(({ metadata }) => cluster.names.idIn(metadata.name) && !metadata.labels?.[labels.tenant])
    .map(({ metadata }) => metadata.name);
  if (unlabelled.length === 0) return [];
  const message = `Named like a tenant's, but not adopted: ${someOf(unlabelled)}.`;
  return [warning(message, "Run: sless tenants adopt --dry-run")];
}

/** Fission's pruner keeps only the archives of Packages in its static namespace list, whatever the tenancy. */
async function pruner(cluster: Cluster): Promise<Verdict> {
  if (variableOf(await cluster.component("storagesvc"), "PRUNE_ENABLED") === "false")
    return ok("Fission's archive pruner is off.");
  const mode = await cluster.tenancy();
  if (mode === "static") return ok("Fission's archive pruner spares the namespaces that Fission watches.");
  return failure(
    `With ${mode} tenancy Fission's archive pruner does not see tenants' Packages, and deletes their archives.`,
    "Set Fission's Helm value storagesvc.archivePruner.enabled=false.",
  );
}
