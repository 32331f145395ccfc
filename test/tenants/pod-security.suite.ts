import { expect, test } from "bun:test";
import { servingTemplate } from "#backends/pods/templates.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import { ENFORCE_LABEL } from "#tenants/provisioning/pod-security.ts";
import { eventually } from "#test/eventually.ts";
import { type Cluster, Pods } from "./cluster.ts";
import { intercepted, namespaceKey } from "./replica.ts";

/** As Fission makes it: with no security context. */
const fissionsPod = { containers: ["node", "fetcher"].map((name) => ({ name, image: name })) };

/** Needs an API server whose default level is `restricted`. */
export function podSecuritySuite(cluster: Cluster) {
  const { plane } = cluster;
  const levelOf = async (namespace: string) =>
    (await plane.store.get(Namespaces, namespaceKey(namespace))).metadata.labels[ENFORCE_LABEL];
  const edit = (namespace: string, change) =>
    modify(plane.store, Namespaces, namespaceKey(namespace), change);
  const run = (namespace: string, spec: object) =>
    plane.store.create(Pods, { metadata: { namespace, name: crypto.randomUUID() }, spec });
  const isAdmitted = (namespace: string, spec: object) => eventually(() => run(namespace, spec));
  const isRefused = (namespace: string, spec: object) =>
    eventually(() => expect(run(namespace, spec)).rejects.toThrow("violates PodSecurity"));

  test("with Fission a tenant's namespace admits its pods, and no privileged one", async () => {
    await isRefused("default", fissionsPod);
    using replica = await cluster.replica();
    const namespace = await replica.signUp();
    await isAdmitted(namespace, fissionsPod);
    await isRefused(namespace, { ...fissionsPod, hostNetwork: true });
  });

  test("without Fission it stays restricted, which the pods driver's pods are", async () => {
    using replica = await cluster.replica({ hasFission: false });
    const namespace = await replica.signUp();
    const version = { key: { namespace, name: "f" }, id: "1", image: "f", settings: { memoryMb: 128 } };
    expect(await levelOf(namespace)).toBe("restricted");
    await isAdmitted(namespace, servingTemplate(version, 30).spec);
    await isRefused(namespace, fissionsPod);
  });

  test("the level follows the setting, but an administrator's own label stays", async () => {
    using unlabelled = await cluster.replica({ variables: { SLESS_POD_SECURITY: "none" } });
    const namespace = await unlabelled.signUp();
    await isRefused(namespace, fissionsPod);

    using usual = await cluster.replica();
    using lax = await cluster.replica({ variables: { SLESS_POD_SECURITY: "privileged" } });
    const levelAfter = async ({ tenants }) => {
      await tenants.repair(namespace);
      return levelOf(namespace);
    };
    expect(await Array.fromAsync([usual, lax, unlabelled, usual], levelAfter)).toEqual([
      "baseline",
      "privileged",
      undefined,
      "baseline",
    ]);

    await edit(namespace, ({ metadata }) =>
      Object.assign(metadata.labels, { [ENFORCE_LABEL]: "privileged" }),
    );
    expect(await Array.fromAsync([usual, lax, usual, unlabelled], levelAfter)).toEqual(
      Array(4).fill("privileged"),
    );
    await edit(namespace, ({ metadata }) => delete metadata.labels[ENFORCE_LABEL]);
    expect(await levelAfter(usual)).toBe("baseline");
  });

  test("where only administrators may set the label, tenants are still made", async () => {
    const store = intercepted(cluster.serverStore, (method, kind, object) => {
      if (method === "update" && kind === Namespaces && object.metadata.labels[ENFORCE_LABEL])
        throw new Problem("forbidden", "A webhook says no.");
    });
    using replica = await cluster.replica({ store });
    expect(await levelOf(await replica.signUp())).toBeUndefined();
    expect(replica.warnings).toContainEqual(expect.stringContaining("Could not set a Pod Security level"));
  });
}
