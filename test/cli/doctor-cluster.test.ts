// One cluster's story, in order. The doctor has only the server's account, as it has in the server's pod.
import { beforeAll, expect, test } from "bun:test";
import { findingsOf } from "#app/doctor/check.ts";
import { Cluster as Examined } from "#app/doctor/cluster.ts";
import { fissionImageChecks } from "#app/doctor/fission-images.ts";
import { ENFORCING_PLUGINS, networkChecks } from "#app/doctor/network.ts";
import { podSecurityChecks } from "#app/doctor/pod-security.ts";
import { quotaChecks } from "#app/doctor/quota.ts";
import { readSettings } from "#app/settings.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { CiliumPolicies } from "#tenants/provisioning/cilium-policy.ts";
import { ENFORCE_LABEL } from "#tenants/provisioning/pod-security.ts";
import { NetworkPolicies } from "#tenants/provisioning/policy-rules.ts";
import { chartCrds } from "#test/chart.ts";
import { ciliumCrd, dnsService } from "#test/cluster-networks.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { runSless } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { Cluster, Pods } from "../tenants/cluster.ts";
import { namespaceKey } from "../tenants/replica.ts";
import { component, object, routerService } from "./earlier-tool.ts";

function daemonSet(name: string, ...args: string[]) {
  const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: name, args }] } };
  const spec = { selector: { matchLabels: { name } }, template };
  return object("apps/v1", "DaemonSet", { namespace: "kube-system", name }, { spec });
}

describeWith([...controlPlaneTools, "helm"], "doctor, under the server's own account", () => {
  const plane = sharedControlPlane({ controllerManager: true, podSecurity: "restricted", crds: chartCrds() });
  const cluster = new Cluster(plane);
  let kubeconfig: string;
  let namespace: string;

  beforeAll(async () => {
    await cluster.install();
    const slice = { addressType: "IPv4", endpoints: [{ addresses: ["10.1.2.3"] }], ports: [{ port: 6443 }] };
    await plane.apply([
      ...["executor", "router", "storagesvc"].map((name) =>
        component(name, { FISSION_RESOURCE_NAMESPACES: "default" }),
      ),
      routerService("ClusterIP"),
      object("discovery.k8s.io/v1", "EndpointSlice", { name: "kubernetes" }, slice),
    ]);
    using replica = await cluster.replica({ maxFunctions: 20 });
    namespace = await replica.signUp();
    kubeconfig = await plane.kubeconfigFor("sless", "sless");
  }, 120_000);

  async function report(checks, settings = {}) {
    const findings = await findingsOf(await Examined.reach(readSettings(settings), kubeconfig), checks);
    return findings
      .map(({ status, check, message, remedy = "" }) => `${status} ${check}: ${message} ${remedy}`)
      .join("\n");
  }

  async function repair() {
    using replica = await cluster.replica({ maxFunctions: 20 });
    await replica.tenants.repair(namespace);
  }

  test("nothing is unchecked, nothing fails, and no pod is made", async () => {
    const { status, stdout } = await runSless(["doctor", "--kubeconfig", kubeconfig]);
    expect(stdout).toMatch(/Failures: 0\. Warnings: \d+\. Not checked: 0\./);
    expect(stdout).toMatch(/^WARNING +fission-faults +Before Fission v1.23, a function holds the token/m);
    expect(stdout).toMatch(/^WARNING +database +There is no PostgreSQL/m);
    expect(stdout).toMatch(new RegExp(`^ok +pod-security +Pods are admitted in ${namespace}`, "m"));
    expect([status, (await plane.store.list(Pods)).items]).toEqual([0, []]);
  });

  test("only a plugin that enforces policies counts, and no other DaemonSet can be read", async () => {
    const plugin = { plugin: networkChecks["policy-plugin"] };
    await plane.apply([
      daemonSet("kube-flannel-ds"),
      daemonSet("aws-node", "--enable-network-policy=false"),
      daemonSet("kube-router", "--run-firewall=false"),
    ]);
    expect(await report(plugin)).toStartWith("warning plugin: No network plugin");
    await plane.apply([daemonSet("aws-node", "--enable-network-policy=true")]);
    expect(await report(plugin)).toStartWith("ok plugin: The cluster runs aws-node");

    expect(await cluster.may("sless/sless", "list daemonsets.apps")).toBe(false);
    const role = await plane.client.json({
      path: "/apis/rbac.authorization.k8s.io/v1/clusterroles/sless-doctor",
    });
    expect(role.rules.at(-1).resourceNames).toEqual(Object.keys(ENFORCING_PLUGINS));
  });

  test("a missing policy, DNS that the policies do not allow, and Cilium without its rule are found until repaired", async () => {
    expect(await report(networkChecks)).toContain("warning dns: No DNS Service was found");
    await plane.apply([...dnsService("openshift-dns", "dns-default", "10.96.0.10"), ciliumCrd()]);
    await eventually(() => plane.store.list(CiliumPolicies));
    await plane.store.delete(NetworkPolicies, { namespace, name: "fission-fetchers" });
    const before = await report(networkChecks);
    expect(before).toContain(`failure policies: A NetworkPolicy is missing in ${namespace}`);
    expect(before).toContain(`failure dns: The policies of ${namespace} lack a rule`);
    expect(before).toMatch(
      new RegExp(`failure cilium: .*the API server.* missing or outdated in ${namespace}`),
    );

    await repair();
    expect((await report(networkChecks)).match(/^\S+ \S+/gm)).toEqual(
      ["policy-plugin", "policies", "dns", "cilium"].map((check) => `ok ${check}:`),
    );
    expect(await report(networkChecks, { SLESS_CLUSTER_DNS: "169.254.20.10" })).toMatch(
      /failure dns: .*169\.254\.20\.10/,
    );
  });

  test("a level that refuses Fission's pods is found, be it the setting's, a label's or the cluster's default", async () => {
    expect(await report(podSecurityChecks, { SLESS_POD_SECURITY: "restricted" })).toStartWith(
      "failure pod-security: A new tenant gets the Pod Security level restricted",
    );
    for (const level of ["restricted", undefined]) {
      await modify(plane.store, Namespaces, namespaceKey(namespace), ({ metadata }) => {
        metadata.labels[ENFORCE_LABEL] = level;
      });
      await eventually(async () =>
        expect(await report(podSecurityChecks)).toMatch(
          new RegExp(
            `failure .* whose level is ${level ?? "the default"}: .*violates PodSecurity.*enforce=baseline`,
          ),
        ),
      );
    }
    await repair();
    await eventually(async () => expect(await report(podSecurityChecks)).not.toContain("failure"));
  });

  test("a quota with no room for the languages' pools is found", async () => {
    expect(await report(quotaChecks, { SLESS_QUOTA_PODS: "34" })).toStartWith("ok default-quota");
    expect(await report(quotaChecks, { SLESS_QUOTA_PODS: "33" })).toMatch(
      /^warning default-quota: .*fits 33 pods.* pools and builders, need at least 34/,
    );
  });

  test.each([
    ["", /^ok fission-images/],
    ["ghcr.io/fission/go-env-1.26:1.34.0", /^ok fission-images/],
    ["ghcr.io/fission/go-env", /^warning .*Not pinned.*go-env, .*go-builder\./],
    ["ghcr.io/fission/go-env:1.34.0 ghcr.io/fission/go-builder:latest", /^warning .*Not pinned/],
    ["ghcr.io/fission/go-env:1.34.0 ghcr.io/fission/go-builder:1.33.0", /^failure .*different versions/],
    [
      "ghcr.io/fission/go-env-1.26:1.34.0 ghcr.io/fission/go-builder-1.25:1.34.0",
      /^failure .*different versions/,
    ],
    ["ghcr.io/fission/node-env:1.35 ghcr.io/fission/node-builder:1.34", /^warning .*different versions/],
    [
      `ghcr.io/fission/go-env@sha256:${"a".repeat(64)} ghcr.io/fission/go-builder:1.34.0`,
      /^ok fission-images/,
    ],
    ["mirror.test:5000/perl-env:1.32.0", /^warning .*allowlist refuses mirror.test:5000\/perl-env/],
  ])("Fission's images %j", async (SLESS_FISSION_IMAGES, expected) => {
    expect(await report(fissionImageChecks, { SLESS_FISSION_IMAGES })).toMatch(expected);
  });

  test("a tenant's Go Environment with no tag is found", async () => {
    const spec = { version: 3, runtime: { image: "ghcr.io/fission/go-env" } };
    await plane.apply([object("fission.io/v1", "Environment", { namespace, name: "old-go" }, { spec })]);
    expect(await report(fissionImageChecks)).toMatch(
      new RegExp(`warning environments: .*${namespace}/old-go`),
    );
  });
});
