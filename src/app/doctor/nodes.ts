import { Nodes } from "#store/core-kinds.ts";
import { Pods } from "#store/pods.ts";
import { type Checks, ok, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

export const nodeChecks: Checks<Cluster> = { nodes, replicas };

async function nodes({ store, settings }: Cluster): Promise<Verdict[]> {
  // Tenants' pods tolerate no taint, and a node that is not ready has one.
  const usable = (await store.list(Nodes)).items.filter(
    ({ spec }) =>
      !spec.unschedulable && (spec.taints ?? []).every(({ effect }) => effect === "PreferNoSchedule"),
  );
  const count =
    usable.length > 1
      ? ok(`${usable.length} nodes take tenants' pods.`)
      : warning(
          usable.length === 1
            ? "Only one node takes tenants' pods, so every function stops if it is lost."
            : "No node takes tenants' pods: each is tainted, cordoned or not ready.",
          "Add a node that has no taint.",
        );
  const byArchitecture = Map.groupBy(usable, ({ metadata }) => metadata.labels?.["kubernetes.io/arch"]);
  if (settings.SLESS_DRIVER !== "pods" || byArchitecture.size < 2) return [count];
  const groups = [...byArchitecture].map(
    ([architecture, alike]) => `${architecture} (${someOf(alike.map(({ metadata }) => metadata.name))})`,
  );
  const mixed = warning(
    `An image runs only on the architecture that built it, and the nodes are ${groups.join(" and ")}.`,
    "Taint the nodes of all architectures but one.",
  );
  return [count, mixed];
}

async function replicas({ store, settings }: Cluster): Promise<Verdict[]> {
  const selection = { namespace: settings.SLESS_NAMESPACE, labels: { "app.kubernetes.io/name": "sless" } };
  const placed = (await store.list(Pods, selection)).items.filter(
    ({ metadata, spec }) => spec.nodeName && !metadata.deletionTimestamp,
  );
  const byRole = Map.groupBy(placed, ({ metadata }) => metadata.labels?.["app.kubernetes.io/component"]);
  return [...byRole].map(([role, pods]) => {
    const nodes = [...new Set(pods.map(({ spec }) => spec.nodeName))];
    if (nodes.length > 1) return ok(`The ${role}'s ${pods.length} replicas run on ${nodes.length} nodes.`);
    return pods.length === 1
      ? warning(
          `The ${role} has one replica, and stops with its node.`,
          `Set the chart's ${role}.replicas=2.`,
        )
      : warning(
          `All ${pods.length} replicas of the ${role} run on ${nodes[0]}, and stop with it.`,
          `Once another node has room, run: kubectl --namespace ${selection.namespace} rollout restart deployment/sless-${role}`,
        );
  });
}
