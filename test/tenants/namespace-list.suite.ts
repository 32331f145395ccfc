import { expect, test } from "bun:test";
import { listedNamespaces, variableOf } from "#backends/fission/cluster/installation.ts";
import { Deployments, Namespaces } from "#store/core-kinds.ts";
import { RoleBindings } from "#tenants/provisioning/access.ts";
import { eventually } from "#test/eventually.ts";
import type { Cluster } from "./cluster.ts";
import { intercepted, namespaceKey, newTenant } from "./replica.ts";

const list = { FISSION_RESOURCE_NAMESPACES: "default,team" };

/** Registration with a Fission that has static tenancy. */
export function namespaceListSuite(cluster: Cluster) {
  const { plane } = cluster;
  const listOf = async (name: string) => listedNamespaces(await cluster.component(name));
  const isGranted = async (namespace: string) =>
    (await plane.store.get(RoleBindings, { namespace, name: "sless-fission-router" })) !== undefined;

  test("tenants are granted and then listed, in batches from two replicas, and unlisted before they are deleted", async () => {
    const components = {
      executor: { ...list, ADOPT_EXISTING_RESOURCES: "false" },
      router: list,
      webhook: {},
    };
    await using _fission = await cluster.installFission(components);
    const granted: boolean[] = [];
    const listedAtDeletion: string[][] = [];
    const store = intercepted(cluster.serverStore, async (method, kind, object) => {
      if (method === "delete" && kind === Namespaces) listedAtDeletion.push(await listOf("router"));
      if (method === "update" && kind === Deployments)
        granted.push(...(await Promise.all(listedNamespaces(object).slice(2).map(isGranted))));
    });
    using one = await cluster.replica({ store, variables: { SLESS_REGISTRATION_BATCH: "2s" } });
    using other = await cluster.replica({ store });
    const namespaces = await Promise.all([one, one, one, one, other].map(({ signUp }) => signUp()));

    for (const name of ["executor", "router"])
      expect((await listOf(name)).sort()).toEqual(["default", ...namespaces, "team"].sort());
    const executor = await cluster.component("executor");
    expect(variableOf(executor, "ADOPT_EXISTING_RESOURCES")).toBe("true");
    expect(Number(executor.metadata.annotations["deployment.kubernetes.io/revision"]) - 1).toBeLessThan(
      namespaces.length,
    );
    expect((await cluster.component("webhook")).spec.template.spec.containers[0].env).toBeUndefined();

    const [leaver, stayer] = namespaces;
    await other.tenants.repair(stayer);
    expect((await cluster.component("executor")).spec).toEqual(executor.spec);
    await other.tenants.remove(leaver);
    expect(await listOf("executor")).not.toContain(leaver);
    expect(await plane.store.get(Namespaces, namespaceKey(stayer))).toBeDefined();
    expect(new Set(granted)).toEqual(new Set([true]));
    expect(listedAtDeletion).toEqual([expect.not.arrayContaining([leaver])]);

    // An upgrade has reset one list, and it names a tenant that is no more.
    const vanished = newTenant().namespace;
    await cluster.installFission({ router: { FISSION_RESOURCE_NAMESPACES: `default,team,${vanished}` } });
    const due = await other.tenants.dueForRepair();
    expect(due).toEqual(expect.arrayContaining([stayer, vanished]));
    expect(due).not.toContain("team");
    await Promise.all([other.tenants.repair(stayer), other.tenants.repair(vanished)]);
    expect(await listOf("router")).toEqual(["default", "team", stayer]);
  });

  test("a first request waits for Fission's restart, but not for ever", async () => {
    await using _fission = await cluster.installFission({ timer: list }, 1);
    using hasty = await cluster.replica({ variables: { SLESS_REGISTRATION_TIMEOUT: "100ms" } });
    await hasty.signUp();
    expect(hasty.warnings).toContain("Fission has not restarted with its new namespaces in time");

    using patient = await cluster.replica();
    let isDone = false;
    const signUp = patient.signUp().finally(() => {
      isDone = true;
    });
    await eventually(async () => expect(await listOf("timer")).toHaveLength(4));
    expect(isDone).toBe(false);
    await eventually(async () => {
      await cluster.readyFissionsPods();
      expect(isDone).toBe(true);
    });
    await signUp;
    expect((await cluster.component("timer")).status).toMatchObject({
      replicas: 1,
      updatedReplicas: 1,
      availableReplicas: 1,
    });
  });
}
