import * as fission from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import { type ApiObject, formatKey, type Kind, type ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { type Lock, waitUntil } from "#support/async.ts";
import { ignoring } from "#support/problem.ts";

/** Each kind comes before the kinds that it refers to. */
export const tenantKinds: Kind[] = [
  ...[fission.Canaries, fission.HttpTriggers, fission.TimeTriggers, fission.WatchTriggers],
  ...[fission.QueueTriggers, fission.Functions, fission.Packages, fission.Environments, Secrets, ConfigMaps],
];

const FINALIZER_TIMEOUT_MS = 10_000;

/** Lets the deploys in progress end, so that none writes into a namespace that has been emptied. */
export async function awaitDeploys(store: ObjectStore, lock: Lock, namespace: string): Promise<void> {
  const { items } = await store.list(fission.Packages, { labels: { [labels.deploying]: "true" } });
  for (const { metadata } of items.filter(({ metadata }) => metadata.namespace === namespace)) {
    await lock.run(formatKey({ namespace, name: metadata.labels?.[labels.function] ?? "" }), async () => {});
  }
}

/** SQLite has no cascading delete, and Fission must see the objects deleted while it still watches the namespace. */
export async function deleteContents(store: ObjectStore, namespace: string, kinds: Kind[]): Promise<void> {
  for (const kind of kinds) {
    // A partly provisioned namespace may not have our RoleBinding yet.
    const list = async (): Promise<ApiObject[]> =>
      (await store.list(kind, { namespace }).catch(ignoring("forbidden")))?.items ?? [];
    const objects = await list();
    for (const { metadata } of objects) await store.delete(kind, metadata);
    if (!objects.some(hasKnownFinalizer)) continue;
    await waitUntil(async () => !(await list()).some(hasKnownFinalizer), FINALIZER_TIMEOUT_MS);
    for (const object of (await list()).filter(hasKnownFinalizer)) await dropFinalizers(store, kind, object);
  }
}

function isKnown(finalizer: string): boolean {
  return /(fission|sless)\.io\//.test(finalizer);
}

function hasKnownFinalizer({ metadata }: ApiObject): boolean {
  return metadata.finalizers?.some(isKnown) ?? false;
}

/** Once Fission or the operator stops watching the namespace, its finalizers would block the deletion for ever. */
async function dropFinalizers(store: ObjectStore, kind: Kind, object: ApiObject): Promise<void> {
  await modify(store, kind, object.metadata, ({ metadata }) => {
    metadata.finalizers = metadata.finalizers?.filter((finalizer) => !isKnown(finalizer));
  }).catch(ignoring("not_found"));
}
