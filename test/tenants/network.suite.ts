import { expect, test } from "bun:test";
import { Services } from "#store/core-kinds.ts";
import { CiliumPolicies } from "#tenants/provisioning/cilium-policy.ts";
import { NetworkPolicies, podsIn } from "#tenants/provisioning/policy-rules.ts";
import { reapOnce } from "#tenants/reapers/index.ts";
import { renderChart } from "#test/chart.ts";
import { ciliumCrd, dnsService } from "#test/cluster-networks.ts";
import { eventually } from "#test/eventually.ts";
import type { Cluster } from "./cluster.ts";
import { reaping } from "./reapers.suite.ts";
import type { Replica } from "./replica.ts";

const onPort = (port: number) => ["UDP", "TCP"].map((protocol) => ({ protocol, port }));
const dnsPods = (namespace: string, app: string) => ({
  to: [{ ...podsIn(namespace), podSelector: { matchLabels: { app } } }],
  ports: onPort(5353),
});

export function networkSuite(cluster: Cluster) {
  const { plane } = cluster;
  const egressOf = async (namespace: string) =>
    (await plane.store.list(NetworkPolicies, { namespace })).items.flatMap(({ spec }) => spec.egress);

  /** A running server's next pass. */
  async function upkeep({ tenants }: Replica, namespace: string) {
    expect(await tenants.dueForRepair()).toContain(namespace);
    await tenants.repair(namespace);
    expect(await tenants.dueForRepair()).not.toContain(namespace);
  }

  test("a running server follows OpenShift's DNS to its namespace and port", async () => {
    using replica = await cluster.replica();
    const namespace = await replica.signUp();
    expect(await egressOf(namespace)).toContainEqual({ to: [podsIn("kube-system")], ports: onPort(53) });

    await plane.apply(dnsService("openshift-dns", "dns-default", "10.96.0.10"));
    await upkeep(replica, namespace);
    const egress = await egressOf(namespace);
    expect(egress).toContainEqual(dnsPods("openshift-dns", "dns-default"));
    expect(egress).toContainEqual({ to: [{ ipBlock: { cidr: "10.96.0.10/32" } }], ports: onPort(53) });
    expect(JSON.stringify(egress)).not.toContain("9154");
    await plane.store.delete(Services, { namespace: "openshift-dns", name: "dns-default" });
  });

  test("any other DNS Service is found by its address, and a node's cache is reached on port 53 alone", async () => {
    await plane.apply([
      ...dnsService("names", "resolver", "10.96.0.53"),
      ...dnsService("others", "unrelated", "10.96.0.54"),
    ]);
    using replica = await cluster.replica({ variables: { SLESS_CLUSTER_DNS: "169.254.20.10,10.96.0.53" } });
    const egress = await egressOf(await replica.signUp());
    expect(egress).toContainEqual(dnsPods("names", "resolver"));
    expect(egress.filter((rule) => JSON.stringify(rule).includes("169.254.20.10"))).toEqual([
      { to: [{ ipBlock: { cidr: "169.254.20.10/32" } }], ports: onPort(53) },
    ]);
    expect(JSON.stringify(egress)).not.toContain("unrelated");
  });

  test("once Cilium is installed, fetchers may reach the API server by its entity, and no other pod may", async () => {
    const slice = { addressType: "IPv4", endpoints: [{ addresses: ["10.1.2.3"] }], ports: [{ port: 8443 }] };
    const metadata = { name: "kubernetes" };
    await plane.apply([{ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", metadata, ...slice }]);
    using replica = await cluster.replica();
    const namespace = await replica.signUp();
    await plane.apply([ciliumCrd()]);
    await eventually(() => plane.store.list(CiliumPolicies));
    await upkeep(replica, namespace);

    const rulesIn = async (namespace: string) =>
      (await plane.store.list(CiliumPolicies, { namespace })).items.flatMap(({ specs }) => specs);
    const cache = {
      endpointSelector: {},
      egress: [{ toEntities: ["host"], toPorts: [{ ports: [{ port: "53", protocol: "ANY" }] }] }],
    };
    expect(await rulesIn(namespace)).toEqual([
      cache,
      {
        endpointSelector: { matchExpressions: [{ key: "sless.io/role", operator: "DoesNotExist" }] },
        egress: [
          { toEntities: ["kube-apiserver"], toPorts: [{ ports: [{ port: "8443", protocol: "TCP" }] }] },
        ],
      },
    ]);

    using withoutFission = await cluster.replica({ hasFission: false });
    const other = await withoutFission.signUp();
    expect(await rulesIn(other)).toEqual([cache]);
    expect(JSON.stringify(await egressOf(other))).not.toMatch(/10\.1\.2\.3|storagesvc/);
  });

  test("builds get the same DNS, and the server cannot change the chart's policy for them", async () => {
    const chart = await renderChart({
      driver: "pods",
      pods: { registry: "registry.test/sless" },
      settings: { SLESS_S3_BUCKET: "uploads" },
    });
    const namespace = "sless-builds";
    await plane.apply(chart.filter(({ kind }) => kind === "Namespace"));
    await plane.apply(chart.filter(({ metadata }) => metadata.namespace === namespace));
    for (const address of ["169.254.20.10", "10.96.0.53"]) {
      using replica = await cluster.replica({
        buildNamespace: namespace,
        variables: { SLESS_CLUSTER_DNS: address },
      });
      const context = reaping(replica);
      // The other tests' tenants need no pass.
      replica.tenants.dueForRepair = async () => [];
      await eventually(async () => {
        await reapOnce(context);
        expect(JSON.stringify(await egressOf(namespace))).toContain(`${address}/32`);
      });
    }
    expect(await egressOf(namespace)).toContainEqual(dnsPods("names", "resolver"));
    expect((await plane.store.list(CiliumPolicies, { namespace })).items).toHaveLength(1);
    const charts = await plane.store.get(NetworkPolicies, { namespace, name: "builds" });
    await expect(cluster.serverStore.update(NetworkPolicies, charts)).rejects.toMatchObject({
      code: "forbidden",
    });
  });
}
