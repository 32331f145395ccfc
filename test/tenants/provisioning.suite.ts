import { expect, test } from "bun:test";
import { environmentFor } from "#backends/fission/environments.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { settings } from "#functions/settings.ts";
import { languages } from "#languages/index.ts";
import { Namespaces, ResourceQuotas, Secrets } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import { RoleBindings } from "#tenants/provisioning/access.ts";
import { LimitRanges } from "#tenants/provisioning/limits.ts";
import { NetworkPolicies } from "#tenants/provisioning/policy-rules.ts";
import { eventually } from "#test/eventually.ts";
import { type Cluster, Pods } from "./cluster.ts";
import { functionObject } from "./objects.ts";
import { intercepted, namespaceKey, newTenant } from "./replica.ts";

/** Before version 3, Fission takes no notice of `poolsize`. */
const poolOf = ({ version, poolsize }) => Array(version < 3 ? 3 : poolsize).keys();

export function provisioningSuite(cluster: Cluster) {
  const { plane } = cluster;
  const quotaKey = (namespace: string) => ({ namespace, name: "user-quota" });
  const policyKey = (namespace: string) => ({ namespace, name: "deny-cross-tenant" });
  const hardOf = async (namespace: string) =>
    (await plane.store.get(ResourceQuotas, quotaKey(namespace))).spec.hard;

  test("two replicas racing make one tenant, in which Fission has its rights and its key", async () => {
    const data = { secret: btoa("master") };
    await plane.store.create(Secrets, {
      metadata: { namespace: "fission", name: "fission-internal-auth" },
      data,
    });
    using one = await cluster.replica();
    using other = await cluster.replica();
    const tenant = newTenant();
    const { namespace } = tenant;
    await Promise.all([one, other, one, other].map(({ tenants }) => tenants.ensure(tenant)));

    expect(await plane.store.get(Secrets, { namespace, name: "fission-internal-auth" })).toMatchObject({
      data,
    });
    const rights = {
      "fission/fission-executor": ["create deployments.apps", "watch secrets", "patch pods"],
      "fission/fission-buildermgr": ["update packages.fission.io/status", "create services"],
      "fission/fission-router": ["watch httptriggers.fission.io", "watch endpointslices.discovery.k8s.io"],
      "fission/fission-storagesvc": ["list packages.fission.io"],
      "fission/fission-timer": ["watch timetriggers.fission.io"],
      [`${namespace}/fission-fetcher`]: ["get packages.fission.io", "get secrets", "create events"],
      [`${namespace}/fission-builder`]: ["get packages.fission.io"],
      "sless/sless": ["create secrets", "get pods/log", "list events", "update functions.fission.io/status"],
    };
    for (const [account, actions] of Object.entries(rights)) {
      for (const action of actions)
        expect([account, action, await cluster.may(account, action, namespace)]).toEqual([
          account,
          action,
          true,
        ]);
    }
    expect(await cluster.may(`${namespace}/fission-fetcher`, "list secrets", namespace)).toBe(false);
    expect([...one.warnings, ...other.warnings]).toContain(
      "Found no Deployment of Fission to tell of a namespace",
    );
  });

  test("the server's account reaches nothing outside tenants' namespaces, and cannot widen itself", async () => {
    using replica = await cluster.replica();
    const namespace = await replica.signUp();
    const denied = [
      ["list secrets"],
      ["get secrets", "default"],
      ["list secrets", "fission"],
      ["create pods", "default"],
      ["create roles.rbac.authorization.k8s.io", namespace],
      ["create functions.fission.io", "default"],
    ];
    for (const [action, where] of denied)
      expect([action, await cluster.may("sless/sless", action, where)]).toEqual([action, false]);

    const store = cluster.serverStore;
    const pod = { metadata: { namespace, name: "real" }, spec: { containers: [{ name: "a", image: "a" }] } };
    await eventually(() => expect(store.create(Pods, pod)).rejects.toThrow("only in a dry run"));
    const bind = (namespace: string, name: string) =>
      store.create(RoleBindings, {
        metadata: { namespace, name: "more" },
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
        subjects: [{ kind: "ServiceAccount", namespace: "sless", name: "sless" }],
      });
    await expect(bind(namespace, "cluster-admin")).rejects.toMatchObject({ code: "forbidden" });
    await expect(bind("kube-system", "sless-tenant-manager")).rejects.toThrow("tenants' namespaces only");
    await expect(store.delete(Namespaces, namespaceKey("fission"))).rejects.toThrow(
      "tenants' namespaces only",
    );
  });

  test("the network policy names the API server's endpoints and what is allowed, and follows the settings", async () => {
    const slice = { addressType: "IPv4", endpoints: [{ addresses: ["10.1.2.3"] }], ports: [{ port: 6443 }] };
    await plane.apply([
      {
        apiVersion: "discovery.k8s.io/v1",
        kind: "EndpointSlice",
        metadata: { name: "kubernetes" },
        ...slice,
      },
    ]);
    using before = await cluster.replica();
    const namespace = await before.signUp();
    await eventually(async () => expect(await before.tenants.dueForRepair()).not.toContain(namespace));
    using after = await cluster.replica({ variables: { SLESS_EGRESS_ALLOW: "10.9.0.0/16, databases" } });
    expect(await after.tenants.dueForRepair()).toContain(namespace);
    await after.tenants.repair(namespace);

    const { ingress, egress } = (await plane.store.get(NetworkPolicies, policyKey(namespace))).spec;
    const podsIn = (name) => ({
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
    });
    expect(ingress).toEqual([{ from: [{ podSelector: {} }, podsIn("fission"), podsIn("sless")] }]);
    const fetchers = await plane.store.get(NetworkPolicies, { namespace, name: "fission-fetchers" });
    expect(fetchers.spec.egress).toContainEqual({
      to: [{ ipBlock: { cidr: "10.1.2.3/32" } }],
      ports: [{ protocol: "TCP", port: 6443 }],
    });
    expect(JSON.stringify(egress)).not.toMatch(/10\.1\.2\.3|storagesvc/);
    const peers = egress.flatMap(({ to }) => to);
    expect(peers).toEqual(
      expect.arrayContaining([{ ipBlock: { cidr: "10.9.0.0/16" } }, podsIn("databases")]),
    );
    expect(peers).not.toContainEqual(podsIn("fission"));
    expect(peers.find(({ ipBlock }) => ipBlock?.cidr === "0.0.0.0/0").ipBlock.except).toContain(
      "169.254.0.0/16",
    );
  });

  test("a half-made tenant is finished by its next request, and a damaged one is repaired", async () => {
    const store = intercepted(cluster.serverStore, (method, kind) => {
      if (method === "create" && kind === NetworkPolicies) throw new Problem("unavailable", "Cut off.");
    });
    using failing = await cluster.replica({ store });
    using replica = await cluster.replica();
    const tenant = newTenant();
    const { namespace } = tenant;
    await expect(failing.tenants.ensure(tenant)).rejects.toThrow("Cut off.");
    await replica.tenants.ensure(tenant);
    const { spec } = await plane.store.get(NetworkPolicies, policyKey(namespace));

    await modify(plane.store, NetworkPolicies, policyKey(namespace), ({ spec }) => spec.egress.push({}));
    await plane.store.delete(LimitRanges, { namespace, name: "user-limits" });
    await plane.store.delete(RoleBindings, { namespace, name: "sless-tenant-manager" });
    await eventually(async () =>
      expect(await cluster.may("sless/sless", "get secrets", namespace)).toBe(false),
    );
    await replica.tenants.repair(namespace);
    expect((await plane.store.get(NetworkPolicies, policyKey(namespace))).spec).toEqual(spec);
    expect((await plane.store.list(LimitRanges, { namespace })).items).toHaveLength(1);
  });

  test("a quota set through us or edited by hand outlives new defaults, until it is reset", async () => {
    using before = await cluster.replica();
    const namespace = await before.signUp();
    await before.tenants.setQuota(namespace, { limitsCpu: "7500m" });
    const edits = { pods: "3", services: "9" };
    await modify(plane.store, ResourceQuotas, quotaKey(namespace), ({ spec }) =>
      Object.assign(spec.hard, edits),
    );

    using after = await cluster.replica({ maxFunctions: 10 });
    await after.tenants.repair(namespace);
    await after.tenants.repair(namespace);
    expect(await hardOf(namespace)).toMatchObject({
      ...edits,
      "limits.cpu": "7500m",
      "count/functions.fission.io": "20",
    });
    await eventually(() =>
      expect(after.tenants.get(namespace).quota).toEqual({ limitsCpu: "7500m", pods: 3 }),
    );
    await after.tenants.setQuota(namespace, "reset");
    expect(await hardOf(namespace)).toMatchObject({ pods: "44", services: "9" });
  });

  test("the pods of redeploying every function at once fit, in all languages, and then the quota refuses", async () => {
    const functions = 7;
    using replica = await cluster.replica({ maxFunctions: functions });
    const namespace = await replica.signUp();
    const fetcher = {
      name: "fetcher",
      image: "fetcher",
      resources: { requests: { cpu: "10m", memory: "16Mi" } },
    };
    const addPod = (name: string, resources) =>
      plane.store.create(Pods, {
        metadata: { namespace, name },
        spec: {
          serviceAccountName: "fission-fetcher",
          containers: [{ name: "main", image: "env", resources }, fetcher],
        },
      });
    const environments = languages.map((it) =>
      environmentFor(namespace, it, { memoryMb: settings.memoryMb.default }),
    );
    await expect(addPod("huge", { limits: { memory: "2Gi" } })).rejects.toThrow("maximum memory usage");
    for (const { metadata, spec } of environments) {
      await Array.fromAsync(poolOf(spec), (pod) => addPod(`${metadata.name}-pool-${pod}`, spec.resources));
      await addPod(`${metadata.name}-builder`, spec.builder?.container?.resources);
    }
    for (let index = 0; index < functions; index++) {
      const { resources } = environments[index % environments.length].spec;
      for (const role of ["old", "candidate", "new"]) await addPod(`f${index}-${role}`, resources);
      for (const role of ["live", "candidate"])
        await plane.store.create(Functions, functionObject(namespace, `f${index}-${role}`));
    }
    await expect(addPod("more", {})).rejects.toThrow("exceeded quota");
    await expect(cluster.serverStore.create(Functions, functionObject(namespace, "more"))).rejects.toThrow(
      "exceeded quota",
    );
    await replica.tenants.setQuota(namespace, { functions: functions + 1 });
    await eventually(() => addPod("more", {}));
  });
}
