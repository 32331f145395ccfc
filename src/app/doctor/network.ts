import { isDeepStrictEqual } from "node:util";
import type { Deployment } from "#store/core-kinds.ts";
import { formatKey } from "#store/store.ts";
import { mapInBatches } from "#support/async.ts";
import { CiliumPolicies, type CiliumPolicy } from "#tenants/provisioning/cilium-policy.ts";
import { buildPolicies, type Policies, tenantPolicies } from "#tenants/provisioning/network-policy.ts";
import { type Checks, failure, ok, READS_AT_ONCE, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

/** The DaemonSets of plugins that enforce policies, with what their pods' spec must match. The chart names them too. */
export const ENFORCING_PLUGINS: Record<string, RegExp> = {
  ...Object.fromEntries(
    [
      ...["calico-node", "canal", "rke2-canal", "cilium", "anetd", "antrea-agent", "azure-npm"],
      ...["ovnkube-node", "kube-ovn-cni", "weave-net", "kube-network-policies"],
    ].map((name) => [name, /^/]),
  ),
  "kube-router": /^(?!.*--run-firewall=false)/,
  "aws-node": /--enable-network-policy=true/,
};

const REPROVISION =
  "Restart the server, which provisions every namespace again. If that does not help, its log says why.";

export const networkChecks: Checks<Cluster> = { "policy-plugin": plugin, policies, dns, cilium };

async function plugin(cluster: Cluster): Promise<Verdict> {
  const found = await Promise.all(
    Object.entries(ENFORCING_PLUGINS).map(async ([name, pattern]) => {
      const { items } = await cluster.client.json<{ items: Pick<Deployment, "spec">[] }>({
        path: "/apis/apps/v1/daemonsets",
        query: { fieldSelector: `metadata.name=${name}` },
      });
      return items.some(({ spec }) => pattern.test(JSON.stringify(spec.template.spec))) ? [name] : [];
    }),
  );
  const [name = /\+k3s/.test(cluster.version) ? "k3s" : undefined] = found.flat();
  if (name) return ok(`The cluster runs ${name}, which enforces NetworkPolicies unless it is told not to.`);
  return warning(
    "No network plugin that is known to enforce NetworkPolicies runs. Without one, a function reaches other tenants' pods and every private port.",
    "Install one, such as Calico, Cilium or kube-router, or turn on your cloud's. If yours is another, make sure that it enforces them.",
  );
}

/** Each namespace with the policies that the server would give it now. */
async function wantedPolicies(cluster: Cluster): Promise<[string, Policies][]> {
  const { settings, usesFission: hasFission } = cluster;
  const network = await cluster.network();
  const wanted = (await cluster.tenants()).map(({ namespace }): [string, Policies] => [
    namespace,
    tenantPolicies(namespace, { settings, network, hasFission }),
  ]);
  const builds = settings.SLESS_BUILD_NAMESPACE;
  return settings.SLESS_DRIVER === "pods" ? [...wanted, [builds, buildPolicies(builds, network)]] : wanted;
}

async function namespacesWhere(
  cluster: Cluster,
  isWrong: (namespace: string, wanted: Policies) => Promise<boolean>,
): Promise<string[]> {
  const judged = await mapInBatches(
    await wantedPolicies(cluster),
    READS_AT_ONCE,
    async ([namespace, wanted]) => ((await isWrong(namespace, wanted)) ? [namespace] : []),
  );
  return judged.flat();
}

async function policies(cluster: Cluster): Promise<Verdict[]> {
  const { settings, usesFission } = cluster;
  const open = await namespacesWhere(cluster, async (namespace, { standard }) => {
    const present = (await cluster.policiesIn(namespace)).map(({ metadata }) => metadata.name);
    const names =
      namespace === settings.SLESS_BUILD_NAMESPACE ? ["builds"] : standard.map((it) => it.metadata.name);
    return names.some((name) => !present.includes(name));
  });
  const verdict =
    open.length > 0
      ? failure(
          `A NetworkPolicy is missing in ${someOf(open)}.`,
          `${REPROVISION} That of builds is the chart's.`,
        )
      : ok("Every tenant's namespace has its NetworkPolicies.");
  if (!usesFission || (await cluster.network()).apiServer) return [verdict];
  const message =
    "The API server publishes no endpoints, so the policies cannot let Fission's fetchers reach it.";
  return [verdict, warning(message, "Name its address and port in SLESS_EGRESS_ALLOW.")];
}

async function dns(cluster: Cluster): Promise<Verdict> {
  const { addresses, services, rules } = (await cluster.network()).dns;
  if (addresses.length === 0) {
    return warning(
      "No DNS Service was found, so tenants' pods may ask only port 53 in kube-system.",
      "Run this in the server's pod, or set SLESS_CLUSTER_DNS to the kubelet's clusterDNS.",
    );
  }
  const cutOff = await namespacesWhere(cluster, async (namespace) => {
    const present = (await cluster.policiesIn(namespace))
      .filter(({ spec }) => isDeepStrictEqual(spec.podSelector, {}))
      .flatMap(({ spec }) => spec.egress ?? []);
    return rules.some((rule) => !present.some((it) => isDeepStrictEqual(it, rule)));
  });
  const where = [...addresses, ...services.map(formatKey)].join(", ");
  return cutOff.length > 0
    ? failure(`The policies of ${someOf(cutOff)} lack a rule for the cluster's DNS (${where}).`, REPROVISION)
    : ok(`The policies allow the cluster's DNS (${where}).`);
}

async function cilium(cluster: Cluster): Promise<Verdict[]> {
  if (!(await cluster.network()).hasCilium) return [];
  const rulesOf = (policy?: CiliumPolicy): unknown => policy?.specs?.map(({ egress }) => egress);
  const lacking = await namespacesWhere(cluster, async (_, { cilium: wanted }) => {
    const present = wanted && (await cluster.store.get(CiliumPolicies, wanted.metadata));
    return !isDeepStrictEqual(rulesOf(present), rulesOf(wanted));
  });
  const reached = cluster.usesFission
    ? "the API server and a DNS cache on the node"
    : "a DNS cache on the node";
  return [
    lacking.length > 0
      ? failure(
          `With Cilium, pods need a CiliumNetworkPolicy to reach ${reached}. It is missing or outdated in ${someOf(lacking)}.`,
          `Upgrade the sless chart. ${REPROVISION}`,
        )
      : ok(`Cilium is installed, and has the rules by which pods reach ${reached}.`),
  ];
}
