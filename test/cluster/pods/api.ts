// Tests poll the cluster all the time, and each run of kubectl would take a tenth of a second of a processor.
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import type { Kind, Labels } from "#store/store.ts";
import { once } from "#support/async.ts";
import { KUBECONFIG } from "../harness/layout.ts";

export const clusterStore = once(
  async () =>
    new KubernetesStore(new ApiClient((await connectToCluster({ kubeconfigPath: KUBECONFIG })).connection)),
);

export async function listed(kind: Kind, namespace: string | undefined, labels?: Labels) {
  return (await (await clusterStore()).list(kind, { namespace, labels })).items;
}

/** As kubectl names them, such as `secret/a`. */
export async function namesOf(kinds: Kind[], namespace: string | undefined, labels?: Labels) {
  const lists = await Promise.all(kinds.map((kind) => listed(kind, namespace, labels)));
  return lists.flat().map(({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}`);
}
