// As much of Kubernetes' own kinds as the driver reads, and the marks that it puts on them.
import { kindOf } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, Labels, ObjectKey } from "#store/store.ts";

export interface Job extends ApiObject {
  spec: { suspend?: boolean; [field: string]: unknown };
  status?: { conditions?: { type: string; status: string; reason?: string }[] };
}

export interface CronJob extends ApiObject {
  spec: { suspend?: boolean; [field: string]: unknown };
  status?: { lastScheduleTime?: string };
}

export interface Specified extends ApiObject {
  spec: object;
}

export interface Autoscaler extends Specified {
  status?: { currentMetrics?: { resource?: { current: { averageUtilization?: number } } }[] | null };
}

export const Autoscalers = kindOf<Autoscaler>("autoscaling/v2", "HorizontalPodAutoscaler");
export const Jobs = kindOf<Job>("batch/v1", "Job");
export const CronJobs = kindOf<CronJob>("batch/v1", "CronJob");

export type Role = "serve" | "candidate" | "run" | "build" | "route" | "version" | "inventory";

export const ROLE = labels.role;
/** Fission's own label for the same, by which pods' logs are found. */
export const FUNCTION = "functionName";
/** On what is made for a tenant outside its namespace. */
export const TENANT = "sless.io/tenant-namespace";

export function inRole(role: Role): Labels {
  return { [labels.madeBy]: PLATFORM, [ROLE]: role };
}

export function ownedBy(uid: string): Labels {
  return { [labels.madeBy]: PLATFORM, [labels.owner]: uid };
}

/** These are a stored format too. */
export const notes = {
  /** On a build: the id of the version that it is for. Release 0.1.20 put `<uid>/<generation>` here, also on a Deployment. */
  release: "sless.io/release",
  /** On a build: why each of its earlier tries was interrupted. */
  interruptions: "sless.io/interruptions",
  /** On a Deployment: the function's own route and schedule. */
  triggers: "sless.io/triggers",
  /** On a Deployment: its least and most replicas. */
  minScale: "sless.io/min-scale",
  maxScale: "sless.io/max-scale",
  /** On a Deployment: about when a gateway last had a call for it. */
  lastCall: "sless.io/last-call",
  /** On a Deployment: about when a gateway last needed more than half of its pods. */
  lastBusy: "sless.io/last-busy",
  /** On a run: what its history needs. */
  run: "sless.io/run",
  /** On a run that is in the history, and on a build that has been judged. */
  outcome: "sless.io/outcome",
  /** On anything that is kept up to date: a digest of the spec that was last written. */
  spec: "sless.io/spec",
} as const;

/** How a Job has ended, if it has. While a pod of it stays on a lost node, it gets `FailureTarget` but never `Failed`. */
export function endOf({ status }: Job): { succeeded: boolean; reason?: string } | undefined {
  const end = status?.conditions?.find(
    ({ type, status }) => status === "True" && /^(Complete|Failed|FailureTarget)$/.test(type),
  );
  return end && { succeeded: end.type === "Complete", reason: end.reason };
}

/**
 * Of a function's Deployment, Service and autoscaler. A Service's name cannot start with a digit. Only the name of a
 * version that runs aside can be too long for the prefix, and that starts with a letter.
 */
export function workloadKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: name.length > 60 ? name : `fn-${name}` };
}
