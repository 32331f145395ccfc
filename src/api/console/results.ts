// What the console API answers.

import { z } from "zod";
import { scopes } from "#auth/principal.ts";
import { levels, streams, waitReasons } from "#history/records.ts";

const text = z.string().nullable();
const named = { name: z.string(), created_at: text };

const cursor = z.string().nullable();

const invocation = z.object({
  time: z.iso.datetime(),
  trigger: z
    .string()
    .describe(
      "`http`, `timer`, `queue`, `async`, `job` or `console`; or `background`, for computing between calls.",
    ),
  trigger_name: z.string().nullable(),
  method: z.string(),
  path: z.string().describe("As the caller sent it, without the query."),
  status: z.number(),
  duration_ms: z.number(),
  waited_ms: z
    .number()
    .describe("The part of its duration that it waited for an instance. That is not usage."),
  wait_reason: z
    .enum(waitReasons)
    .nullable()
    .describe(
      "At `max_scale` every instance was `full` or `blocked`; or more were `starting`; or the `machine` had no process to spare.",
    ),
  cold_start: z.boolean().nullable().describe("Null where that is not known."),
  request_id: z.string(),
  error: z.string().nullable(),
  version: z.number().nullable().describe("The version that answered. Null where that is not known."),
  attempt: z
    .number()
    .nullable()
    .describe("Counts the tries of an async call or a queue's message, which share a `request_id`."),
  skipped: z
    .boolean()
    .describe(
      "A schedule's time that was not run, or was lost in a crash. `error` has the cause. It is not in usage.",
    ),
});

const totals = { calls: z.number(), errors: z.number(), gb_seconds: z.number() };

export type { DomainView } from "#gateway/domains/protocol.ts";

export const account = z.object({
  sub: z.string(),
  id: z.string(),
  namespace: z.string(),
  actor: z.string().optional().describe("Who the audit trail takes this caller for."),
  scopes: z.array(z.enum(scopes)).optional(),
  functions: z.array(z.string()).optional().describe("Those to which the caller's key is limited, if it is."),
  base_url: z.string().describe("Where the tenant's routes answer."),
  app_url_pattern: z
    .string()
    .nullish()
    .describe("Each function's `app_url`, with `*` for its name. Null without an apps domain."),
  idle_kinds: z
    .array(z.string())
    .describe("The kinds of trigger that this installation stores but does not run."),
  queue_types: z.array(z.string()).optional().describe("The MessageQueueTriggers that it runs all the same."),
  has_queues: z
    .boolean()
    .optional()
    .describe("False without a broker: then there are no queues and no async calls."),
  has_operator: z
    .boolean()
    .optional()
    .describe("False where the sless API's triggers and jobs cannot be made."),
});
export type Account = z.infer<typeof account>;

export const languageRow = z.object({
  name: z.string(),
  aliases: z.array(z.string()),
  available: z.boolean(),
  reason: z.string().optional(),
});

export const environmentRow = z.object({
  ...named,
  language: text,
  image: z.string(),
  builder_image: text,
  memory_mb: z.number().nullable(),
});

export const packageRow = z.object({
  ...named,
  environment: z.string(),
  function: text.describe("The simple function that it is a version of."),
  build_status: z.string(),
  buildError: text,
});

export const routeRow = z.object({
  ...named,
  route: z.string(),
  is_prefix: z.boolean(),
  methods: z.array(z.string()),
  function: text,
  function_weights: z.record(z.string(), z.number()).nullable(),
  url: z.string(),
});

export const invocationPage = z.object({ items: z.array(invocation), next: cursor });

export const auditPage = z.object({
  items: z.array(
    z.object({
      time: z.iso.datetime(),
      actor: z.string().describe("The token's subject, `key <name> (<id>)`, `administrator` or `sless`."),
      door: z
        .string()
        .describe("`console`, `cli`, `terraform`, `v1`, `deploy`, `objects`, `kubernetes` or `platform`."),
      action: z.string().describe("Such as `function.deploy`."),
      target: z.string(),
      changes: z.array(z.string()).describe("The names of what changed, and never a variable's value."),
      failure: text.describe("The error's code, if it failed."),
      request_id: text,
    }),
  ),
  next: cursor,
});

export const keyView = z.object({
  id: z.string(),
  name: z.string(),
  scopes: z.array(z.enum(scopes)),
  functions: z.array(z.string()).nullable().describe("Null for all."),
  created_at: z.iso.datetime(),
  created_by: z.string(),
  expires_at: text,
  last_used_at: text.describe("To within a minute."),
});
export type KeyView = z.infer<typeof keyView>;

export const logPage = z.object({
  items: z.array(
    z.object({
      time: z.iso.datetime(),
      stream: z.enum(streams),
      line: z.string(),
      request_id: text.describe("Of the call that wrote it. Null for a line that no call wrote."),
      version: z.number().nullable(),
      level: z.enum(levels).nullable().describe("Only a line of JSON has one."),
    }),
  ),
  older: cursor,
  newest: cursor,
});

export const usage = z.object({
  month: z.string(),
  ...totals,
  by_function: z.array(z.object({ name: z.string(), ...totals })),
  functions: z.number(),
  max_functions: z.number(),
});

export const scheduleRow = z.object({
  ...named,
  function: text,
  cron: z.string(),
  time_zone: text,
  next_runs: z.array(z.string()),
});

export const sparklines = z.object({
  step_sec: z.number(),
  calls: z.record(z.string(), z.array(z.number())),
});

export const activity = z.object({
  step_sec: z.number(),
  steps: z.array(
    z.object({
      time: z.iso.datetime(),
      calls: z.number(),
      errors: z.number(),
      mean_ms: z.number().nullable(),
      max_ms: z.number().nullable(),
    }),
  ),
});
