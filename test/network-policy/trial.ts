import { expect } from "bun:test";
import { type Cluster, patiently } from "./cluster.ts";

/** A plugin that has not acted by then is taken to be absent. */
const ENFORCED_WITHIN_MS = 20_000;

/** Uses a policy of its own, so that a fault in the product's cannot pass for a cluster that enforces none. */
export async function enforcesPolicies(cluster: Cluster) {
  await using cleanUp = new AsyncDisposableStack();
  const { name: namespace } = cleanUp.adopt(await cluster.createNamespace(), (it) => it.remove());
  const [client, server] = await Promise.all(
    ["client", "server"].map((name) => cluster.startPod(namespace, name)),
  );
  const reaches = (expected: string[]) => async () =>
    expect(await client.reaches([server.address])).toEqual(expected);
  await patiently(reaches([server.address]));
  await cluster.apply({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { namespace, name: "nothing-in" },
    spec: { podSelector: {}, policyTypes: ["Ingress"] },
  });
  return await patiently(reaches([]), ENFORCED_WITHIN_MS).then(
    () => true,
    // If the trial itself is broken, this throws.
    () => reaches([server.address])().then(() => false),
  );
}
