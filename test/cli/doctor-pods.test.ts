// One cluster's story, in order: Fission goes, the chart comes with the pods driver, and then parts of it break.
import { expect, test } from "bun:test";
import { buildEgress } from "#app/doctor/build-egress.ts";
import { findingsOf } from "#app/doctor/check.ts";
import { Cluster } from "#app/doctor/cluster.ts";
import { nodeChecks } from "#app/doctor/nodes.ts";
import { registryChecks } from "#app/doctor/registry.ts";
import { readSettings } from "#app/settings.ts";
import { Namespaces, ResourceQuotas } from "#store/core-kinds.ts";
import { Pods } from "#store/pods.ts";
import { RoleBindings } from "#tenants/provisioning/access.ts";
import { ClusterProvisioner } from "#tenants/provisioning/cluster-provisioner.ts";
import { chartCrds, renderChart } from "#test/chart.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { freePorts } from "#test/ports.ts";
import { runSless } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { namespaceKey, startReplica } from "../tenants/replica.ts";

const SETTINGS = {
  SLESS_DRIVER: "pods",
  SLESS_REGISTRY: `127.0.0.1:${freePorts(1)[0]}/sless`,
  SLESS_S3_BUCKET: "uploads",
  SLESS_S3_ENDPOINT: `http://127.0.0.1:${freePorts(1)[0]}`,
  SLESS_S3_ACCESS_KEY: "access",
  SLESS_S3_SECRET_KEY: "secret",
};

const Definitions = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
};

describeWith([...controlPlaneTools, "helm"], "doctor with the pods driver", () => {
  const plane = sharedControlPlane({ crds: chartCrds() });

  async function doctor(settings: Record<string, string> = SETTINGS) {
    const { status, stdout } = await runSless(
      ["doctor", "--json", "--kubeconfig", plane.kubeconfigPath],
      settings,
    );
    const entries = JSON.parse(stdout).findings.map(({ check, status, message }) => [
      check,
      `${status}: ${message}`,
    ]);
    return { status, findings: Object.fromEntries(entries) };
  }

  /** In place of the controller manager, which is slow to start and would finish deleting a namespace. */
  async function countQuota() {
    const [quota] = (await plane.store.list(ResourceQuotas)).items;
    const used = Object.fromEntries(Object.keys(quota.spec.hard).map((resource) => [resource, "0"]));
    await plane.store.updateStatus(ResourceQuotas, { ...quota, status: { ...quota.spec, used } });
  }

  test("Fission is checked too while its CRDs are there, and a missing chart is found", async () => {
    expect((await doctor()).findings).toMatchObject({
      fission: expect.stringMatching(/^failure: Fission is not installed/),
      "build-namespace": expect.stringMatching(/^failure: The namespace sless-builds is missing/),
      "pods-rbac": expect.stringMatching(/^failure: sless may not list endpointslices/),
    });
  });

  test("without Fission only the absent services fail, and a warning says that autoscalers have no metrics", async () => {
    for (const { metadata, spec } of (await plane.store.list(Definitions)).items)
      if (spec.group === "fission.io") await plane.store.delete(Definitions, namespaceKey(metadata.name));
    await eventually(async () =>
      expect((await plane.client.fetch({ path: "/apis/fission.io/v1" })).status).toBe(404),
    );
    const { SLESS_REGISTRY: registry, SLESS_S3_BUCKET } = SETTINGS;
    const chart = await renderChart({
      driver: "pods",
      fission: { enabled: false },
      pods: { registry },
      settings: { SLESS_S3_BUCKET },
    });
    await plane.apply([
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "sless" } },
      ...chart.filter(({ kind }) => kind === "Namespace"),
      ...chart.filter(({ kind }) => /ServiceAccount|Role|NetworkPolicy/.test(kind)),
    ]);
    using server = await startReplica(plane.store, { maxFunctions: 20 }, (process) => ({
      provisioner: new ClusterProvisioner(plane.store, {
        ...process,
        settings: readSettings(SETTINGS),
        hasFission: false,
        buildNamespace: "sless-builds",
      }),
    }));
    const [namespace] = await Promise.all([server.signUp(), eventually(countQuota, 60_000)]);
    await server.tenants.repairBuildNamespace();
    await plane.tokenFor(namespace, "default");

    const isOk = expect.stringMatching(/^ok/);
    const isWarning = expect.stringMatching(/^warning/);
    expect(await doctor()).toEqual({
      status: 1,
      findings: {
        ...{
          policies: isOk,
          "build-egress": isOk,
          "pod-security": expect.stringMatching(/^ok: Pods are admitted .* is restricted/),
        },
        ...{
          "policy-plugin": isWarning,
          dns: isWarning,
          nodes: isWarning,
          database: isWarning,
          broker: isWarning,
        },
        ...Object.fromEntries(
          Object.keys(registryChecks).map((check) => [check, expect.stringMatching(/^failure: .*registry/)]),
        ),
        uploads: expect.stringMatching(/^failure: A trial of the bucket uploads failed/),
        ...{ settings: isOk, kubernetes: isOk, crds: isOk, "build-namespace": isOk },
        ...{ "server-rbac": isOk, "operator-rbac": isOk, "pods-rbac": isOk, "default-quota": isOk },
        quotas: expect.stringMatching(/^ok: .*fits \d+ pods \(/),
        operator: expect.stringMatching(/^warning: No operator is installed/),
        "metrics-api": expect.stringMatching(/^warning: The cluster has no metrics.k8s.io/),
      },
    });
  });

  test("one node, replicas that share a node, and mixed architectures are found", async () => {
    const Nodes = { apiVersion: "v1", kind: "Node", plural: "nodes" };
    async function addNode(name: string, architecture: string, taints = []) {
      const metadata = { ...namespaceKey(name), labels: { "kubernetes.io/arch": architecture } };
      // The API server taints a new node as not ready.
      await plane.store.update(Nodes, {
        ...(await plane.store.create(Nodes, { metadata })),
        spec: { taints },
      });
    }
    const addReplica = (name: string, component: string, nodeName: string) => {
      const labels = { "app.kubernetes.io/name": "sless", "app.kubernetes.io/component": component };
      const spec = { nodeName, serviceAccountName: "sless", containers: [{ name, image: "sless" }] };
      return plane.store.create(Pods, { metadata: { namespace: "sless", name, labels }, spec });
    };
    const report = async () => {
      const cluster = await Cluster.reach(
        readSettings(SETTINGS),
        await plane.kubeconfigFor("sless", "sless"),
      );
      return (await findingsOf(cluster, nodeChecks)).map(({ status, message }) => `${status}: ${message}`);
    };

    await addNode("a", "amd64");
    await addNode("control", "arm64", [
      { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" },
    ]);
    await addReplica("one", "server", "a");
    await addReplica("two", "server", "a");
    await addReplica("only", "operator", "a");
    expect((await report()).sort()).toEqual([
      "warning: All 2 replicas of the server run on a, and stop with it.",
      "warning: Only one node takes tenants' pods, so every function stops if it is lost.",
      "warning: The operator has one replica, and stops with its node.",
    ]);

    await addNode("b", "arm64");
    await addReplica("three", "server", "b");
    expect(await report()).toEqual(
      expect.arrayContaining([
        "ok: 2 nodes take tenants' pods.",
        expect.stringMatching(/^warning: .* amd64 \(a\) and arm64 \(b\)/),
        "ok: The server's 3 replicas run on 2 nodes.",
      ]),
    );
  });

  test("a private registry that builds are given no way to is found", async () => {
    // Only its address is looked at.
    const settings = readSettings({ ...SETTINGS, SLESS_REGISTRY: "10.0.5.7:5000/sless" });
    const verdict = async () =>
      buildEgress(await Cluster.reach(settings, await plane.kubeconfigFor("sless", "sless")));
    expect(await verdict()).toMatchObject({
      status: "warning",
      message: expect.stringContaining("10.0.5.7"),
    });
    const chart = await renderChart({
      driver: "pods",
      pods: { registry: settings.SLESS_REGISTRY, buildEgress: [{ ipBlock: { cidr: "10.0.5.0/24" } }] },
      settings: { SLESS_S3_BUCKET: "uploads" },
    });
    await plane.apply(chart.filter(({ kind }) => kind === "NetworkPolicy"));
    expect(await verdict()).toMatchObject({ status: "ok" });
  });

  test("lost rights, a namespace that is going and a metrics API that is down are found, despite bad settings", async () => {
    await plane.store.delete(RoleBindings, { namespace: "sless-builds", name: "sless-builds" });
    await plane.store.delete(Namespaces, namespaceKey("sless-builds"));
    await plane.apply([
      {
        apiVersion: "apiregistration.k8s.io/v1",
        kind: "APIService",
        metadata: { name: "v1beta1.metrics.k8s.io" },
        spec: {
          ...{ group: "metrics.k8s.io", version: "v1beta1", groupPriorityMinimum: 100, versionPriority: 100 },
          service: { namespace: "sless", name: "missing" },
        },
      },
    ]);

    const { status, findings } = await doctor({ SLESS_DRIVER: "pods" });
    expect([status, findings.fission]).toEqual([1, undefined]);
    expect(findings).toMatchObject({
      settings: expect.stringMatching(/^failure: .*SLESS_REGISTRY/s),
      "build-namespace": expect.stringMatching(/^failure: .* is being deleted/),
      "pods-rbac": expect.stringMatching(
        /^failure: sless may not get jobs.batch in sless-builds.* sless-operator may not/,
      ),
      "metrics-api": expect.stringMatching(/^warning: .* answers with 503/),
    });
  });
});
