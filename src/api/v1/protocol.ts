// What the `/v1` routes take and answer. Fields are named as the provider's attributes are.
import { z } from "zod";
import {
  LONGEST_BUILD_SEC,
  LONGEST_EVENT_BYTES,
  MOST_REPLICAS,
  MOST_RETRIES,
  runtimes,
  triggerTypes,
} from "#controller/constants.ts";
import { jobPhases, workloadPhases } from "#controller/objects.ts";
import { LONGEST_FUNCTION_NAME } from "#functions/deploy-request.ts";
import { buildCommand, handlerStyle, schedule, variables } from "#functions/spec.ts";
import { handlerStyles, styleSettings } from "#languages/handler-styles.ts";
import { parseJson } from "#support/json.ts";
import { DNS_LABEL_RULE, isDnsLabel, isQueueName, QUEUE_NAME_RULE } from "#support/names.ts";

export const objectName = z
  .string()
  .refine(
    (name) => isDnsLabel(name, LONGEST_FUNCTION_NAME),
    `must be at most ${LONGEST_FUNCTION_NAME} ${DNS_LABEL_RULE}`,
  );

const programFields = {
  name: objectName,
  runtime: z.enum(runtimes, `must be one of ${runtimes.join(", ")}`),
  entrypoint: z.string().max(255).nullable(),
  handler_style: handlerStyle.nullable(),
  build_command: buildCommand.nullable(),
  memory_mb: z.int32().min(32),
  timeout_sec: z.int32().min(1),
  build_timeout_sec: z.int32().min(1).max(LONGEST_BUILD_SEC),
  env_vars: variables,
  secret_env_vars: variables,
  build_env_vars: variables,
};

// In a change, a field that is left out keeps its value, and null unsets it.
export const workloadRequest = z
  .strictObject({ ...programFields, replicas: z.int32().min(0).max(MOST_REPLICAS) })
  .partial();

export const triggerRequest = z
  .strictObject({
    name: objectName,
    type: z.enum(triggerTypes),
    function_ref: objectName,
    schedule: schedule.nullable(),
    queue: z.string().refine(isQueueName, `must be ${QUEUE_NAME_RULE}`).nullable(),
    max_retries: z.int32().min(0).max(MOST_RETRIES).nullable(),
    enabled: z.boolean(),
  })
  .partial();

export const jobRequest = z
  .strictObject({
    ...programFields,
    runtime: programFields.runtime.nullable(),
    function_ref: objectName.nullable(),
    run_id: z.int().min(0),
    event_json: z
      .string()
      .refine((text) => Buffer.byteLength(text) <= LONGEST_EVENT_BYTES, "must be at most 64 KB")
      .refine((text) => parseJson(text) !== undefined, "must be valid JSON"),
  })
  .partial();

const text = z.string().nullable();

const objectFields = {
  name: z.string(),
  namespace: z.string(),
  uid: z.string(),
  created_at: text,
  /** False while the operator is still at work on the latest change. `?wait=` waits for it. */
  settled: z.boolean(),
  /** From the review of the code that this request sent, and about the deployed code once it has settled. */
  warnings: z.array(z.string()).optional(),
};

const programView = {
  entrypoint: text,
  handler_style: z.enum(styleSettings),
  /** The style in which the deployed code is called. */
  detected_handler_style: z.enum(handlerStyles).nullable(),
  build_command: text,
  memory_mb: z.number(),
  timeout_sec: z.number(),
  build_timeout_sec: z.number(),
  env_vars: z.record(z.string(), z.string()),
  secret_env_names: z.array(z.string()),
  /** Changes whenever the secret values do. */
  secrets_revision: z.string(),
  build_env_names: z.array(z.string()),
  build_env_revision: z.string(),
  code: z.object({ hash: z.string(), files: z.record(z.string(), z.string()) }).nullable(),
};

export const workloadView = z.object({
  ...objectFields,
  ...programView,
  runtime: z.string(),
  replicas: z.number(),
  phase: z.enum(workloadPhases),
  message: text,
  image_ref: text,
  last_built_at: text,
  /** A Service's. A Function's is its trigger's. */
  url: text,
});

export const triggerView = z.object({
  ...objectFields,
  type: z.enum(triggerTypes),
  function_ref: z.string(),
  schedule: text,
  queue: text,
  max_retries: z.number().nullable(),
  enabled: z.boolean(),
  active: z.boolean(),
  /** Why it is not active. */
  message: text,
  trigger_url: text,
  last_schedule_time: text,
});

export const jobView = z.object({
  ...objectFields,
  ...programView,
  runtime: text,
  function_ref: text,
  run_id: z.number(),
  /** Of the last run that was started, or 0. Only a higher `run_id` runs. */
  last_run_id: z.number(),
  event_json: z.string(),
  phase: z.enum(jobPhases),
  /** The result as compact JSON, the failure, or what the job is waiting for. */
  job_message: text,
  job_name: text,
  start_time: text,
  completion_time: text,
});

export type WorkloadRequest = z.infer<typeof workloadRequest>;
export type TriggerRequest = z.infer<typeof triggerRequest>;
export type JobRequest = z.infer<typeof jobRequest>;
export type WorkloadView = z.infer<typeof workloadView>;
export type TriggerView = z.infer<typeof triggerView>;
export type JobView = z.infer<typeof jobView>;
