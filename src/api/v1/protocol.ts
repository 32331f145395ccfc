// What the `/v1` routes take and answer. Fields are named as the provider's attributes are.

import { z } from "zod";
import {
  codeKeys,
  LONGEST_BUILD_SEC,
  LONGEST_EVENT_BYTES,
  MOST_REPLICAS,
  MOST_RETRIES,
  runtimes,
  triggerTypes,
  workloadOnlyKeys,
} from "#controller/constants.ts";
import { jobPhases, workloadPhases } from "#controller/objects.ts";
import {
  functionName,
  requestFields,
  rolloutStatus,
  routeMethods,
  routePath,
  variables,
  viewFields,
} from "#functions/spec.ts";
import { handlerStyles } from "#languages/handler-styles.ts";
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";
import { isQueueName } from "#support/names.ts";

const programFields = {
  name: functionName,
  runtime: z.enum(runtimes, say("not_one_of", { choices: runtimes.join(", ") })),
  ...requestFields(codeKeys),
  build_timeout_sec: z.int().min(1).max(LONGEST_BUILD_SEC),
  env_vars: variables,
  secret_env_vars: variables,
  build_env_vars: variables,
  keep: z
    .partialRecord(z.enum(["secret_env_vars", "build_env_vars"]), z.array(z.string()))
    .describe("Names in these two maps that keep their values, though the request's map leaves them out."),
};

// In a change, a field that is left out keeps its value, and null unsets it.
export const workloadRequest = z
  .strictObject({
    ...programFields,
    ...requestFields(workloadOnlyKeys),
    replicas: z.int().min(0).max(MOST_REPLICAS).describe("The most that run at once. 0 switches it off."),
    route: routePath
      .nullable()
      .describe("The path at which it answers. With `/*` at its end it takes all paths below it too."),
    methods: routeMethods.nullable().describe('Of the route. It is `["*"]`, for all, unless given.'),
    rollback_to: z
      .int()
      .min(1)
      .nullable()
      .describe("While it is set, the kept version with this number serves."),
  })
  .partial();

export const triggerRequest = z
  .strictObject({
    name: functionName,
    type: z.enum(triggerTypes),
    function_ref: functionName,
    ...requestFields(["schedule"]),
    queue: z.string().refine(isQueueName, say("bad_queue_name")).nullable(),
    max_retries: z.int().min(0).max(MOST_RETRIES).nullable(),
    enabled: z.boolean(),
  })
  .partial();

export const jobRequest = z
  .strictObject({
    ...programFields,
    runtime: programFields.runtime.nullable(),
    function_ref: functionName.nullable(),
    run_id: z.int().min(0),
    event_json: z
      .string()
      .refine((text) => Buffer.byteLength(text) <= LONGEST_EVENT_BYTES, say("past_64_kb"))
      .refine((text) => parseJson(text) !== undefined, say("invalid_json")),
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
  ...viewFields(codeKeys),
  /** The style in which the deployed code is called. */
  detected_handler_style: z.enum(handlerStyles).nullable(),

  build_timeout_sec: z.number(),
  build_wait: text.describe(
    "Why its build has not started, while it waits for a slot. No timeout runs meanwhile.",
  ),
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
  ...viewFields(workloadOnlyKeys),
  replicas: z.number(),
  route: text,
  methods: routeMethods,
  rollback_to: z.number().nullable(),
  version: z.number().nullable().describe("The number of the version that is serving."),
  rollout_status: rolloutStatus
    .nullable()
    .describe("Of the rollout that the latest change began, if it began one."),
  phase: z.enum(workloadPhases),
  message: text,
  image_ref: text,
  last_built_at: text,
  url: text.describe("Where a Service, or a Function with a route, answers."),
  app_url: text.describe("Its own host, where it then answers at `/` too. Null without an apps domain."),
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
  app_url: text.describe("For `http`: the function's own host. Null without an apps domain."),
  last_schedule_time: text,
  warnings: z.array(z.string()).optional(),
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

export type CodeView = Omit<z.infer<z.ZodObject<typeof programView>>, "detected_handler_style">;
export type WorkloadRequest = z.infer<typeof workloadRequest>;
export type TriggerRequest = z.infer<typeof triggerRequest>;
export type JobRequest = z.infer<typeof jobRequest>;
export type WorkloadView = z.infer<typeof workloadView>;
export type TriggerView = z.infer<typeof triggerView>;
export type JobView = z.infer<typeof jobView>;
