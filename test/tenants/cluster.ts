import { z } from "zod";
import { FissionTenants } from "#backends/fission/cluster/installation.ts";
import { Deployments, Namespaces } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { LeaseLock } from "#store/lease-lock.ts";
import { ClusterProvisioner } from "#tenants/provisioning/cluster-provisioner.ts";
import { provisioningSettings } from "#tenants/provisioning/settings.ts";
import { renderChart } from "#test/chart.ts";
import type { ControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { fissionTenantCrd } from "#test/fission-crds.ts";
import { startReplica } from "./replica.ts";

export const Pods = { apiVersion: "v1", kind: "Pod", plural: "pods" };

/** A control plane with the chart's RBAC applied, on which the tests play the parts of Fission. */
export class Cluster {
  /** Acts as the server's service account. */
  serverStore: KubernetesStore;

  constructor(readonly plane: ControlPlane) {}

  async install() {
    const { plane } = this;
    const chart = await renderChart({ fission: { staticTenancy: plane.options.fission !== "v1.27.0" } });
    await plane.apply([
      ...["fission", "sless"].map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
      ...chart.filter(({ kind }) => /ServiceAccount|Role|AdmissionPolicy/.test(kind)),
    ]);
    const credentials = {
      headers: { authorization: `Bearer ${await plane.tokenFor("sless", "sless")}` },
      tls: { ca: plane.authority.cert },
    };
    const client = new ApiClient({ server: plane.url, credentials: async () => credentials });
    this.serverStore = new KubernetesStore(client);
    await eventually(() => this.serverStore.list(Namespaces));
    // The admission policy takes a moment to come into force.
    const stranger = {
      method: "POST",
      path: "/api/v1/namespaces",
      query: { dryRun: "All" },
      json: { metadata: { name: "stranger" } },
    };
    await eventually(async () => {
      if ((await client.fetch(stranger)).status !== 403) throw new Error("The policy is not in force.");
    });
  }

  /** One server process. */
  replica({ variables = {}, store = this.serverStore, hasFission = true, buildNamespace, ...options } = {}) {
    const given = { SLESS_REGISTRATION_BATCH: "10ms", ...variables };
    const settings = { ...z.object(provisioningSettings).parse(given), SLESS_MAX_MEMORY_MB: 1024 };
    return startReplica(store, options, ({ signal, log }) => ({
      lock: new LeaseLock(store, { namespace: "sless", identity: "test", log }),
      provisioner: new ClusterProvisioner(store, { settings, hasFission, buildNamespace, signal, log }),
    }));
  }

  /** What RBAC says of an account, as in `may("fission/fission-router", "list functions.fission.io", namespace)`. */
  async may(account: string, action: string, namespace?: string) {
    const [verb, target] = action.split(" ");
    const [, resource, group = "", subresource] = target.match(/^(\w+)(?:\.([\w.]+))?(?:\/(\w+))?$/);
    const user = `system:serviceaccount:${account.replace("/", ":")}`;
    const json = { spec: { user, resourceAttributes: { verb, group, resource, subresource, namespace } } };
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    return (await this.plane.client.json({ method: "POST", path, json })).status.allowed;
  }

  /** Deployments with Fission's variables. There is no node, so one with replicas never finishes a rollout. */
  async installFission(components: Record<string, Record<string, string>>, replicas = 0) {
    const deployments = Object.entries(components).map(([name, variables]) => {
      const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
      const labels = { svc: name };
      const template = { metadata: { labels }, spec: { containers: [{ name, image: "fission", env }] } };
      const spec = { replicas, selector: { matchLabels: labels }, template };
      return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace: "fission", name }, spec };
    });
    await this.plane.apply(deployments);
    return {
      [Symbol.asyncDispose]: async () => {
        for (const { metadata } of deployments) await this.plane.store.delete(Deployments, metadata);
      },
    };
  }

  component(name: string) {
    return this.plane.store.get(Deployments, { namespace: "fission", name });
  }

  /** Plays the kubelet. */
  async readyFissionsPods() {
    const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    for (const { metadata } of (await this.plane.store.list(Pods, { namespace: "fission" })).items) {
      await this.plane.client.fetch({
        method: "PATCH",
        path: `/api/v1/namespaces/fission/pods/${metadata.name}/status`,
        headers: { "content-type": "application/merge-patch+json" },
        json: { status },
      });
    }
  }

  /** A stand-in, where Fission's own CRDs are not at hand. */
  async serveFissionTenants() {
    const { resources } = await this.plane.client.json({ path: "/apis/fission.io/v1" });
    if (resources.some(({ name }) => name === FissionTenants.plural)) return;
    await this.plane.apply([fissionTenantCrd()]);
    await eventually(() => this.plane.store.list(FissionTenants));
  }
}
