import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { unlessForbidden } from "./installation.ts";

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  terminated?: {
    reason?: string;
    exitCode?: number;
    message?: string;
    startedAt?: string;
    finishedAt?: string;
  };
}

interface ContainerStatus {
  name: string;
  image?: string;
  started?: boolean;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends ApiObject {
  spec: { containers: { name: string }[] };
  status?: {
    conditions?: { reason?: string; message?: string }[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface ClusterEvent extends ApiObject {
  reason?: string;
  message?: string;
  lastTimestamp?: string;
  involvedObject: { name?: string };
}

export const Pods: Kind<Pod> = { apiVersion: "v1", kind: "Pod", plural: "pods" };
export const Events: Kind<ClusterEvent> = { apiVersion: "v1", kind: "Event", plural: "events" };

/** Where we have no right to, they are left to idle out. */
export async function removePodsOf(store: ObjectStore, { namespace, name }: ObjectKey): Promise<void> {
  const pods = await unlessForbidden(store.list(Pods, { namespace, labels: { functionName: name } }));
  await Promise.all(pods?.items.map(({ metadata }) => unlessForbidden(store.delete(Pods, metadata))) ?? []);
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
    const pods = await unlessForbidden(store.list(Pods, { namespace, labels }));
    return new Set(pods?.items.map(({ metadata }) => metadata.labels?.["pod-template-hash"])).size <= 1;
  };
  await waitUntil(areAlike, REPLACEMENT_MS, signal);
}
