import { Pods } from "#store/pods.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { ignoring } from "#support/problem.ts";

/** Where we have no right to, they are left to idle out. */
export async function removePodsOf(store: ObjectStore, { namespace, name }: ObjectKey): Promise<void> {
  const pods = await store
    .list(Pods, { namespace, labels: { functionName: name } })
    .catch(ignoring("forbidden"));
  await Promise.all(
    pods?.items.map(({ metadata }) => store.delete(Pods, metadata).catch(ignoring("forbidden"))) ?? [],
  );
}

const REPLACEMENT_MS = 120_000;

/**
 * Once a new pod of an always-on function answers, waits for the old ones to end. The router keeps its
 * connections to them, so even one that is terminating still answers.
 */
export async function awaitOldPodsOf(
  store: ObjectStore,
  { namespace, name }: ObjectKey,
  signal: AbortSignal,
): Promise<void> {
  const labels = { functionName: name, executorType: "newdeploy" };
  const areAlike = async (): Promise<boolean> => {
    const pods = await store.list(Pods, { namespace, labels }).catch(ignoring("forbidden"));
    return new Set(pods?.items.map(({ metadata }) => metadata.labels?.["pod-template-hash"])).size <= 1;
  };
  await waitUntil(areAlike, REPLACEMENT_MS, signal);
}
