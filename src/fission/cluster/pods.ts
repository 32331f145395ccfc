import type { ApiObject, Kind } from "#objects/store.ts";

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  terminated?: { reason?: string; exitCode?: number };
}

export interface Pod extends ApiObject {
  spec: { containers: { name: string }[] };
  status?: {
    conditions?: { reason?: string; message?: string }[];
    containerStatuses?: {
      name: string;
      image?: string;
      state?: ContainerState;
      lastState?: ContainerState;
    }[];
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
