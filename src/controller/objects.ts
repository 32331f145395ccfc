// The objects of the sless API. Each schema gives the object's type and its CRD.

import { z } from "zod";
import { isEditedElsewhere } from "#functions/declarations.ts";
import { ANY_METHOD } from "#functions/function-route.ts";
import { httpMethods } from "#functions/route.ts";
import { rolloutStatus, storedFields } from "#functions/spec.ts";
import { handlerStyles } from "#languages/handler-styles.ts";
import { kindOf } from "#store/core-kinds.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { codeKeys, defaults, runtimes, triggerTypes, workloadOnlyKeys } from "./constants.ts";

export { defaults } from "./constants.ts";

const API_VERSION = "sless.io/v1alpha1";

const archive = z.object({
  key: z.string().describe("Where the zip is, among the installation's uploads."),
  hash: z.string().describe("Of its paths, contents and executable bits."),
  files: z.record(z.string(), z.string()).optional().describe("A digest of each file, for plans."),
});

const secretVariables = z.object({ secretName: z.string(), names: z.array(z.string()) });

const resourceSpec = z.object({
  runtime: z.enum(runtimes),
  ...storedFields(codeKeys),
  archive: archive.optional(),
  memoryMb: z.int32().min(32).default(defaults.memoryMb),
  timeoutSec: z.int32().min(1).default(defaults.timeoutSec),
  buildTimeoutSec: z.int32().min(1).default(defaults.buildTimeoutSec),
  env: z.record(z.string(), z.string()).optional(),
  secretEnv: secretVariables.optional().describe("An immutable Secret whose keys become variables."),
  buildEnv: secretVariables.optional().describe("The same, for variables that only the build sees."),
});

const attempt = z.int32().optional().describe("Raise it to try again after a deploy has failed.");

/** Code, and all that it takes to run it. */
export type ResourceSpec = z.infer<typeof resourceSpec>;

export const workloadSpec = resourceSpec.extend({
  ...storedFields(workloadOnlyKeys),
  route: z
    .string()
    .optional()
    .describe("The path at which it answers. With `/*` at its end it takes all paths below it too."),
  methods: z
    .array(z.enum([...httpMethods, ANY_METHOD]))
    .optional()
    .describe("Of the route; all unless given."),
  rollbackTo: z
    .int32()
    .min(1)
    .optional()
    .describe("While it is set, the kept version with this number serves."),
  attempt,
  replicas: z
    .int32()
    .min(0)
    .default(defaults.replicas)
    .describe("The most that run at once; 0 switches it off."),
});

const condition = z.object({
  type: z.string(),
  status: z.enum(["True", "False"]),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: z.string(),
});

export type Condition = z.infer<typeof condition>;

const observed = {
  conditions: z.array(condition).optional().describe("`Ready`, for `kubectl wait`."),
  observedGeneration: z.int().optional(),
  message: z.string().optional(),
};

/** What the adapter reported when the code was last deployed. */
const loaded = {
  handlerStyle: z.enum(handlerStyles).optional().describe("The style in which the deployed code is called."),
  warnings: z.array(z.string()).optional().describe("From the build and the loading of the deployed code."),
};

export const workloadPhases = ["Pending", "Building", "Ready", "Failed"] as const;

export const workloadStatus = z.object({
  ...observed,
  ...loaded,
  phase: z.enum(workloadPhases),
  image: z
    .string()
    .optional()
    .describe("Of the version that is serving, which a failed deploy leaves alone."),
  lastBuiltAt: z.string().optional(),
  version: z.int().optional().describe("The number of the version that is serving."),
  rollout: rolloutStatus.optional().describe("Of the rollout that this spec began."),
  replacedEdition: z
    .string()
    .optional()
    .describe("Marks the last change through another door that this spec replaces."),
  url: z.string().optional(),
});

export const triggerSpec = z.object({
  type: z.enum(triggerTypes),
  functionRef: z.string().describe("Any function in the same namespace."),
  schedule: z.string().optional(),
  queue: z.string().optional(),
  maxRetries: z.int32().min(0).optional().describe("Of a message, before it goes to the dead-letter queue."),
  enabled: z.boolean().default(true),
});

export const triggerStatus = z.object({
  ...observed,
  active: z.boolean(),
  url: z.string().optional(),
  lastScheduleTime: z.string().optional(),
});

export const jobSpec = z.object({
  attempt,
  functionRef: z.string().optional().describe("Any function to run, in place of a resourceSpec."),
  program: resourceSpec.optional(),
  eventJson: z.string().default("{}"),
  timeoutSec: z.int32().min(1).default(defaults.timeoutSec),
  runId: z.int().min(0).default(0).describe("0 skips the job. Each higher number runs it once more."),
});

export const jobPhases = ["Pending", "Skipped", "Running", "Succeeded", "Failed"] as const;

export const jobStatus = z.object({
  ...observed,
  ...loaded,
  phase: z.enum(jobPhases),
  runId: z.int().optional().describe("Of the last run that was started. It is never started again."),
  jobName: z.string().optional(),
  startTime: z.string().optional(),
  completionTime: z.string().optional(),
  outcome: z.object({ succeeded: z.boolean(), message: z.string() }).optional().describe("Of that run."),
});

interface SlessObject<Spec extends z.ZodType, Status extends z.ZodType> extends ApiObject {
  spec: z.infer<Spec>;
  status?: z.infer<Status>;
}

/** A Function or a Service. They differ only in that a Service is always on, and has a URL of its own. */
export type Workload = SlessObject<typeof workloadSpec, typeof workloadStatus>;
export type Trigger = SlessObject<typeof triggerSpec, typeof triggerStatus>;
export type FunctionJob = SlessObject<typeof jobSpec, typeof jobStatus>;

export const SlessFunctions = kindOf<Workload>(API_VERSION, "Function");
export const SlessServices = kindOf<Workload>(API_VERSION, "Service");
export const Triggers = kindOf<Trigger>(API_VERSION, "Trigger");
export const FunctionJobs = kindOf<FunctionJob>(API_VERSION, "FunctionJob");

/** Each comes before what it refers to. */
export const slessKinds: Kind[] = [Triggers, FunctionJobs, SlessServices, SlessFunctions];

export const FINALIZER = "sless.io/clean-up";

/** On a Function that was made for a function of another door: that function's uid. */
export const ADOPTED = "sless.io/adopted";

/** Whether another door changed the function, which has this `edition`, after the object's latest change. */
export function isSuperseded(workload: Workload, edition: string | undefined): boolean {
  const { status } = workload;
  return isObserved(workload) && isEditedElsewhere(edition) && edition !== status?.replacedEdition;
}

export function isDeploying(workload: Workload): boolean {
  return !isObserved(workload) || workload.status?.phase === "Building";
}

/** The status is current when `observedGeneration` equals `metadata.generation`. */
export function isObserved({ metadata, status }: Workload | Trigger | FunctionJob): boolean {
  return status !== undefined && status.observedGeneration === metadata.generation;
}

/** Whether a change is one of what is wanted, rather than of the status that the operator itself wrote. */
export function isNewIntent(before: ApiObject | undefined, after: ApiObject | undefined): boolean {
  return (
    before?.metadata.uid !== after?.metadata.uid ||
    before?.metadata.generation !== after?.metadata.generation ||
    before?.metadata.deletionTimestamp !== after?.metadata.deletionTimestamp
  );
}

/** What a Trigger's interval is counted from. A run is noted with its scheduled time, so the rhythm never drifts. */
export function intervalStartOf({ metadata, status }: Trigger): string | undefined {
  return status?.lastScheduleTime ?? metadata.creationTimestamp;
}
