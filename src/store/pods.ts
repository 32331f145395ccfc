// As much of Kubernetes' pods and events as tells why a function does not run.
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
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends ApiObject {
  spec: { containers: { name: string }[] };
  status?: {
    podIP?: string;
    reason?: string;
    message?: string;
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

const RECENT_MS = 3 * 60_000;

export function podFailureOf({ status }: Pod): string | undefined {
  for (const { image, state, lastState } of [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ]) {
    const ended = state?.terminated ?? lastState?.terminated;
    const waiting = state?.waiting?.reason ?? "";
    if (ended?.reason === "OOMKilled")
      return "The function ran out of memory (OOMKilled). Raise memory_mb, or the Environment's memory limit.";
    if (/ImagePull|InvalidImageName/.test(waiting))
      return `The image ${image} cannot be pulled (${waiting}).`;
    if (waiting === "CrashLoopBackOff")
      return `The function's container keeps ending, with code ${ended?.exitCode} (CrashLoopBackOff).`;
  }
  const unschedulable = status?.conditions?.some(({ reason }) => reason === "Unschedulable");
  return unschedulable ? "The cluster has no room for the function's pod (Unschedulable)." : undefined;
}

/** A pod that the quota or the limit range refuses never appears, so only an event tells of it. */
export function quotaFailureOf(events: ClusterEvent[], names: (string | undefined)[]): string | undefined {
  const refusal = events.findLast(
    ({ reason, involvedObject, lastTimestamp = "" }) =>
      reason === "FailedCreate" &&
      names.some((name) => name && involvedObject.name?.includes(name)) &&
      Date.now() - Date.parse(lastTimestamp) < RECENT_MS,
  );
  return refusal && `The function's pod was refused: ${refusal.message?.replace(/^.*is forbidden: /, "")}`;
}
