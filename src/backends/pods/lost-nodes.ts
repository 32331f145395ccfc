// The pods of release 0.1.20 have Kubernetes' own tolerations, and would stay on a lost node for five minutes. Giving
// them ours would restart them all, so the operator removes them from such a node itself.

import { type Deployment, type Node, Nodes } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { Pods } from "#store/pods.ts";
import { type Reconcile, ReconcileLoop } from "#store/reconcile-loop.ts";
import type { Background } from "#support/log.ts";
import type { Cluster } from "./cluster.ts";
import { LOST_NODE_TAINTS } from "./templates.ts";

export interface LostNodesOptions extends Background {
  cluster: Cluster;
  deployments: Informer<Deployment>;
}

export async function leaveLostNodes({
  cluster,
  deployments,
  signal,
  log,
}: LostNodesOptions): Promise<ReconcileLoop> {
  const nodes = await Informer.start(cluster.store, Nodes, {
    signal,
    log,
    trim: ({ metadata, spec }) => ({ metadata, spec }),
  });
  const reconcile: Reconcile = async (node) => {
    for (const { metadata, spec } of deployments.all()) {
      if (!isLost(nodes.get(node))) break;
      if (!spec.replicas || spec.template.spec.tolerations) continue;
      const selection = { namespace: metadata.namespace, labels: spec.selector.matchLabels };
      await cluster.sweep(Pods, selection, (pod) => pod.spec.nodeName !== node.name);
    }
    return undefined;
  };
  const loop = new ReconcileLoop(reconcile, { name: "lost-nodes", concurrency: 4, signal, log });
  nodes.subscribe((key, { before, after }) => isLost(after) && !isLost(before) && loop.enqueue(key));
  return loop;
}

/** Kubernetes holds this effect back when so many nodes seem lost that the fault may be its own. */
function isLost(node: Node | undefined): boolean {
  return (
    node?.spec.taints?.some(({ key, effect }) => effect === "NoExecute" && LOST_NODE_TAINTS.includes(key)) ??
    false
  );
}
