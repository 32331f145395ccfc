// Gives what the driver makes in a tenant's namespace an owner, so that Kubernetes collects it with that.
//
//   the sless.io object that declares a function, or else the function's Deployment
//   ├── the Deployment, the Service and the autoscaler
//   └── each version's ConfigMap
//       └── its Secrets, and what runs it aside
//
// A declared function outlives its Deployment, which the operator makes again from the version.

import { isDeepStrictEqual } from "node:util";
import type { StoredFunction } from "#functions/backend.ts";
import type { Declarer } from "#functions/declarations.ts";
import { ConfigMaps, Deployments, Secrets, Services } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import {
  type Kind,
  type Metadata,
  type ObjectStore,
  type OwnerReference,
  referenceTo,
} from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { ignoring } from "#support/problem.ts";
import { Autoscalers, FUNCTION, Jobs, ROLE, workloadKey } from "./kinds.ts";
import { listPodFunctions } from "./stored-functions.ts";
import type { PodsVersion } from "./version-config-map.ts";

interface Part {
  kind: Kind;
  metadata: Metadata;
}

const KINDS: Kind[] = [Deployments, Services, Autoscalers, ConfigMaps, Secrets, Jobs];

/**
 * Only metadata changes, so no pod restarts. It needs no lock, since the parts are listed before their owners: a part
 * never gets the owner of an earlier function of its name. Resolves to the functions.
 */
export async function assignOwners(
  store: ObjectStore,
  namespace: string,
  declarersIn: (namespace: string) => Declarer[],
): Promise<StoredFunction[]> {
  const selection = { namespace, labels: { [labels.madeBy]: PLATFORM }, metadataOnly: true };
  const lists = await Promise.all(
    KINDS.map(async (kind) =>
      (await store.list(kind, selection)).items.map(({ metadata }) => ({ kind, metadata })),
    ),
  );
  const functions = await listPodFunctions(store, namespace);
  const [byName, declarers] = [new Map(functions.map((it) => [it.key.name, it])), declarersIn(namespace)];
  for (const part of lists.flat()) {
    const { kind, metadata } = part;
    const stored = byName.get(metadata.labels?.[labels.function] ?? metadata.labels?.[FUNCTION] ?? "");
    const owner = (stored && ownerWithin(stored, part, declarers)) ?? declarerOf(part, declarers);
    if (!owner || owner.uid === metadata.uid) continue;
    if (isDeepStrictEqual(metadata.ownerReferences, withOwner(metadata, owner))) continue;
    await modify(store, kind, metadata, ({ metadata: current }) => {
      if (current.uid === metadata.uid) current.ownerReferences = withOwner(current, owner);
    }).catch(ignoring("not_found"));
  }
  return functions;
}

function ownerWithin(
  stored: StoredFunction,
  { kind, metadata }: Part,
  declarers: Declarer[],
): OwnerReference | undefined {
  const versions: PodsVersion[] = stored.versions;
  if (kind === ConfigMaps)
    return metadata.labels?.[ROLE] === "version" ? rootOf(stored, declarers) : undefined;
  if (kind !== Secrets && metadata.name === workloadKey(stored.key).name) return rootOf(stored, declarers);
  const version = versions.find(({ name }) => [name, `${name}.build`, `fn-${name}`].includes(metadata.name));
  return version && referenceTo(ConfigMaps, version);
}

function rootOf(stored: StoredFunction, declarers: Declarer[]): OwnerReference | undefined {
  const { key, live } = stored;
  const declarer = declarers.find((it) => it.reference.name === key.name && it.owns(stored));
  if (declarer) return declarer.reference;
  // A first deploy may yet be undone, and its version then outlives the Deployment. An object may yet be restored.
  if (!live || isFirstDeploy(stored) || live.settings.owner) return undefined;
  return referenceTo(Deployments, { ...workloadKey(key), uid: live.uid });
}

export function isFirstDeploy({ live }: StoredFunction): boolean {
  return live?.version?.state === "deploying" && !live.previous;
}

/** Runs, and the objects of release 0.1.20, have their object's uid as a label. */
function declarerOf({ kind, metadata }: Part, declarers: Declarer[]): OwnerReference | undefined {
  return declarers.find(
    ({ reference, secretNames }) =>
      reference.uid === metadata.labels?.[labels.owner] ||
      (kind === Secrets && secretNames.includes(metadata.name)),
  )?.reference;
}

/** An owner that somebody else gave it stays. */
function withOwner({ ownerReferences = [] }: Metadata, owner: OwnerReference): OwnerReference[] {
  const isOurs = ({ apiVersion, kind, uid }: OwnerReference): boolean =>
    uid === owner.uid ||
    apiVersion.startsWith("sless.io/") ||
    [Deployments.kind, ConfigMaps.kind].includes(kind);
  return [...ownerReferences.filter((it) => !isOurs(it)), owner];
}
