// What must be true of a cluster before anything is restored into it.

import { variableOf } from "#backends/fission/cluster/installation.ts";
import { Packages } from "#backends/fission/objects/kinds.ts";
import { type Deployment, Deployments, Namespaces } from "#store/core-kinds.ts";
import { UnknownPath } from "#store/kubernetes/failures.ts";
import { Pods } from "#store/pods.ts";
import { formatKey, type Kind, type ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import { resourceOf, type SavedObject } from "./contents.ts";
import { markerKey, unfinishedRestore } from "./marker.ts";

export interface Saved {
  home: string;
  takenAt: string;
  /** Only the kinds of which there are any, in the order of restoring. */
  objects: Map<Kind<SavedObject>, SavedObject[]>;
}

export async function checkTarget(store: ObjectStore, saved: Saved): Promise<void> {
  const { home, takenAt, objects } = saved;
  await checkStopped(store);
  for (const kind of objects.keys()) await checkInstalled(store, kind, home);
  if (objects.has(Packages as Kind<SavedObject>)) await checkPrunerOff(store);
  const begun = await unfinishedRestore(store, home);
  if (!begun) await checkEmpty(store, saved);
  else if (begun !== takenAt)
    throw new Problem(
      "conflict",
      `The backup of ${begun} is partly restored here. Restore that one, or delete its tenants' namespaces and the Lease ${formatKey(markerKey(home))}.`,
    );
}

async function checkStopped(store: ObjectStore): Promise<void> {
  const running = async (component: string): Promise<string | undefined> => {
    const labels = { "app.kubernetes.io/name": "sless", "app.kubernetes.io/component": component };
    const [pods, deployments] = await Promise.all([
      store.list(Pods, { labels }),
      store.list(Deployments, { labels }),
    ]);
    return (pods.items[0] ?? deployments.items.find(({ spec }) => spec.replicas))?.metadata.namespace;
  };
  const namespace = (await running("server")) ?? (await running("operator"));
  if (namespace)
    throw new Problem(
      "conflict",
      `sless is running in the namespace ${namespace}, and would act on half of the objects. Restore before \`helm install\`, or scale its Deployments to 0 and wait for their pods to end.`,
    );
}

async function checkInstalled(store: ObjectStore, kind: Kind, namespace: string): Promise<void> {
  try {
    await store.list(kind, { namespace: kind === Namespaces ? undefined : namespace, metadataOnly: true });
  } catch (error) {
    if (!(error instanceof UnknownPath)) throw error;
    const remedy = kind.apiVersion.startsWith("fission.io/")
      ? "Install Fission"
      : "Apply the chart's crds folder";
    throw new Problem("invalid", `The cluster does not know ${resourceOf(kind)}. ${remedy} first.`);
  }
}

async function checkPrunerOff(store: ObjectStore): Promise<void> {
  // Fission prunes unless this is one of Go's spellings of false.
  const prunes = (storage: Deployment): boolean =>
    storage.spec.replicas !== 0 &&
    !/^(0|f|F|false|False|FALSE)$/.test(variableOf(storage, "PRUNE_ENABLED") ?? "");
  if ((await store.list(Deployments, { labels: { svc: "storagesvc" } })).items.some(prunes))
    throw new Problem(
      "conflict",
      "Fission's archive pruner is on, and would delete the archives of Packages that it does not see yet. Set its storagesvc.archivePruner.enabled to false until sless is running again.",
    );
}

async function checkEmpty(store: ObjectStore, { home, objects }: Saved): Promise<void> {
  for (const [kind, all] of objects) {
    const namespace = kind === Namespaces ? undefined : home;
    const wanted = new Set(
      all.filter(({ metadata }) => metadata.namespace === namespace).map(({ metadata }) => metadata.name),
    );
    if (wanted.size === 0) continue;
    const { items } = await store.list(kind, { namespace, metadataOnly: true });
    const taken = items.find(({ metadata }) => wanted.has(metadata.name));
    if (taken)
      throw new Problem(
        "already_exists",
        `The cluster has the ${kind.kind} ${taken.metadata.name} already, and a restore replaces nothing. Use an empty cluster.`,
      );
  }
}
