import type { StoredFunction } from "#functions/backend.ts";
import { Deployments } from "#store/core-kinds.ts";
import { isCandidate } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { functionKeyOf, liveFunctionOf } from "./deployment.ts";
import { inRole } from "./kinds.ts";
import { listVersions } from "./version-config-map.ts";

export async function listPodFunctions(store: ObjectStore, namespace: string): Promise<StoredFunction[]> {
  const { items } = await store.list(Deployments, { namespace, labels: inRole("serve") });
  const deployments = new Map(
    items
      .filter((deployment) => !isCandidate(deployment))
      .map((deployment) => [functionKeyOf(deployment).name, deployment]),
  );
  const versionsByName = Map.groupBy(await listVersions(store, namespace), ({ key }) => key.name);
  return [...new Set([...deployments.keys(), ...versionsByName.keys()])].map((name) => {
    const [deployment, versions] = [deployments.get(name), versionsByName.get(name) ?? []];
    return {
      key: { namespace, name },
      versions,
      live: deployment && liveFunctionOf(deployment, versions, true),
    };
  });
}
