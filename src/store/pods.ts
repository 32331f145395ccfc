// As much of Kubernetes' pods and events as tells why a function does not run.
import { say } from "#support/messages/index.ts";
import type { ApiObject, Kind } from "./store.ts";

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
  restartCount?: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends ApiObject {
  spec: {
    nodeName?: string;
    containers: { name: string; image?: string; command?: string[]; lifecycle?: { postStart?: object } }[];
  };
  status?: {
    phase?: string;
    podIP?: string;
    reason?: string;
    message?: string;
    conditions?: { type?: string; status?: string; reason?: string; message?: string }[];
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

const RECENT_MS = 3 * 60_000;

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** A request for such a pod's log would hang. Kubernetes takes back its readiness, but leaves what its kubelet said last. */
export function isOnLostNode({ status }: Pod): boolean {
  const conditions = status?.conditions ?? [];
  const holds = (wanted: string): boolean =>
    conditions.some(({ type, status }) => type === wanted && status === "True");
  return (
    (holds("ContainersReady") && !holds("Ready")) ||
    conditions.some(({ reason }) => reason === "DeletionByTaintManager")
  );
}

export function podFailureOf({ status }: Pod): string | undefined {
  for (const { image, state, lastState } of [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ]) {
    const ended = state?.terminated ?? lastState?.terminated;
    const waiting = state?.waiting?.reason ?? "";
    if (ended?.reason === "OOMKilled") return say("pod_out_of_memory");
    if (/ImagePull|InvalidImageName/.test(waiting)) return say("image_not_pulled", { image, cause: waiting });
    if (waiting === "CrashLoopBackOff") return say("container_keeps_ending", { code: ended?.exitCode });
  }
  const unschedulable = status?.conditions?.some(({ reason }) => reason === "Unschedulable");
  return unschedulable ? say("pod_unschedulable") : undefined;
}

/** A pod that the quota or the limit range refuses never appears, so only an event tells of it. */
export function quotaFailureOf(events: ClusterEvent[], names: (string | undefined)[]): string | undefined {
  const refusal = events.findLast(
    ({ reason, involvedObject, lastTimestamp = "" }) =>
      reason === "FailedCreate" &&
      names.some((name) => name && involvedObject.name?.includes(name)) &&
      Date.now() - Date.parse(lastTimestamp) < RECENT_MS,
  );
  return refusal && say("pod_refused", { cause: refusal.message?.replace(/^.*is forbidden: /, "") });
}
