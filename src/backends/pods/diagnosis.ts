import { Events, type Pod, Pods, podFailureOf, quotaFailureOf } from "#store/pods.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { FUNCTION, inRole, workloadKey } from "./kinds.ts";

export interface PodFailure {
  cause: string;
  /** Whether waiting is of no use for now. A container that was killed once is started again at once. */
  lasts: boolean;
}

/** Why a function's pods do not answer, if the cluster knows. */
export async function diagnosePods(
  store: ObjectStore,
  { namespace, name }: ObjectKey,
): Promise<PodFailure | undefined> {
  const { items } = await store.list(Pods, { namespace, labels: { ...inRole("serve"), [FUNCTION]: name } });
  const pods = items.filter(({ metadata }) => !metadata.deletionTimestamp);
  for (const pod of pods) {
    const cause = podFailureOf(pod);
    if (cause)
      return {
        cause,
        lasts: /BackOff|Invalid/.test(pod.status?.containerStatuses?.[0]?.state?.waiting?.reason ?? ""),
      };
  }
  if (pods.length > 0) return undefined;
  const cause = quotaFailureOf((await store.list(Events, { namespace })).items, [
    `${workloadKey({ namespace, name }).name}-`,
  ]);
  return cause ? { cause, lasts: true } : undefined;
}

export function hasOverfilledDisk({ status }: Pod): boolean {
  return status?.reason === "Evicted" && /exceed(s|ed) (the|its) .*limit/.test(status.message ?? "");
}

/** Why Kubernetes took the pod off its node, if it did so through no fault of the pod's. */
export function evictionOf(pod: Pod): string | undefined {
  const { reason, message, conditions = [] } = pod.status ?? {};
  if (hasOverfilledDisk(pod) || reason === "DeadlineExceeded") return undefined;
  const disruption = conditions.find(({ type, status }) => type === "DisruptionTarget" && status === "True");
  return disruption?.message ?? (reason && (message || reason));
}
