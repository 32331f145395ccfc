import { type Pod, Pods } from "#store/pods.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { pause, waitUntil } from "#support/async.ts";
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
const FIRST_POD_MS = 30_000;
/** How long the executor is given where we may not look at pods. */
const UNSEEN_REMOVAL_MS = 10_000;

async function alwaysOnPodsOf(
  store: ObjectStore,
  { namespace, name }: ObjectKey,
): Promise<Pod[] | undefined> {
  const labels = { functionName: name, executorType: "newdeploy" };
  return (await store.list(Pods, { namespace, labels }).catch(ignoring("forbidden")))?.items;
}

/**
 * Once a new pod of an always-on function answers, waits for the old ones to end. The router keeps its
 * connections to them, so even one that is terminating still answers.
 */
export async function awaitOldPodsOf(store: ObjectStore, fn: ObjectKey, signal: AbortSignal): Promise<void> {
  const areAlike = async (): Promise<boolean> => {
    const pods = await alwaysOnPodsOf(store, fn);
    return new Set(pods?.map(({ metadata }) => metadata.labels?.["pod-template-hash"])).size <= 1;
  };
  await waitUntil(areAlike, REPLACEMENT_MS, signal);
}

const isStaying = ({ metadata }: Pod): boolean => !metadata.deletionTimestamp;

/** The Deployment is the last thing that the executor deletes, and its pods then begin to end. Says whether it saw any. */
export async function awaitDeploymentRemoval(store: ObjectStore, fn: ObjectKey): Promise<boolean> {
  const old = (await alwaysOnPodsOf(store, fn))?.map(({ metadata }) => metadata.uid);
  if (!old) await pause(UNSEEN_REMOVAL_MS);
  if (!old?.length) return false;
  const areEnding = async (): Promise<boolean> =>
    !(await alwaysOnPodsOf(store, fn))?.some((pod) => old.includes(pod.metadata.uid) && isStaying(pod));
  await waitUntil(areEnding, REPLACEMENT_MS);
  return true;
}

/** Waits for a pod of an always-on function that is not ending. */
export async function awaitAlwaysOnPod(
  store: ObjectStore,
  fn: ObjectKey,
  isWanted: (pod: Pod) => boolean = () => true,
): Promise<Pod | undefined> {
  let found: Pod | undefined;
  await waitUntil(async () => {
    found = (await alwaysOnPodsOf(store, fn))?.find((pod) => isStaying(pod) && isWanted(pod));
    return found !== undefined;
  }, FIRST_POD_MS);
  return found;
}
