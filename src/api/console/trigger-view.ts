// A route, a schedule or a queue trigger as the console API shows it.

import { z } from "zod";
import { ANY_METHOD } from "#functions/function-route.ts";
import type { Route } from "#functions/route.ts";
import { type ListedTrigger, triggerKinds } from "#functions/trigger-source.ts";
import type { Invocation } from "#history/history.ts";
import { nextRuns, parseSchedule, validateSchedule } from "#triggers/cron.ts";

const text = z.string().nullable();

export const triggerTypes = ["route", "schedule", "queue", "watch"] as const;

const lastRun = z.object({
  time: z.iso.datetime(),
  request_id: z.string(),
  status: z.number(),
  skipped: z.boolean(),
  error: text,
});

const common = z.object({
  kind: z
    .enum(triggerKinds)
    .describe(
      "What asks for it. `route` and `schedule` are a function's own, `service` is a Service's default route, and `trigger` is of the sless API. The rest are Fission's.",
    ),
  name: z.string().describe("The function's, for one of its own."),
  targets: z.array(z.object({ function: z.string(), percent: z.number() })),
  enabled: z.boolean(),
  no_switch: z
    .enum(["fission", "not_run"])
    .nullable()
    .describe("Why it cannot be switched: Fission runs it, or this installation does not run it at all."),
  message: text.describe("Why a `trigger` makes no calls, although it is enabled."),
  pending: z.boolean().describe("The operator has yet to take up the latest change of a `trigger`."),
  managed_by: text.describe("For a `trigger`: `terraform` or `console`, where that is known."),
  created_at: text,
});

export const triggerView = z.discriminatedUnion("type", [
  common.extend({
    type: z.literal("route"),
    path: z.string().describe("With `/*` at its end if it takes all paths below it too."),
    methods: z.array(z.string()).describe('`["*"]` is every method.'),
    host: text,
    url: z.string(),
  }),
  common.extend({
    type: z.literal("schedule"),
    cron: z.string(),
    time_zone: text,
    next_runs: z.array(z.string()),
    history: z
      .enum(["read", "unavailable", "not_kept"])
      .describe("Whether `last_run` is known. The calls of Fission's timer are not kept."),
    last_run: lastRun.nullable().describe("The latest call that has ended, or the latest skip."),
  }),
  common.extend({
    type: z.literal("queue"),
    queue: z.string(),
    max_retries: z.number(),
    broker: text.describe("The type of a broker that is not the platform's."),
  }),
  common.extend({ type: z.literal("watch"), resource: z.string() }),
]);

export type TriggerView = z.infer<typeof triggerView>;

export interface TriggerContext {
  urlOf(path: string): string;
  /** Of a schedule. */
  lastRun?: Invocation | "unavailable";
}

export function triggerViewOf(trigger: ListedTrigger, context: TriggerContext): TriggerView {
  const total = trigger.targets.reduce((sum, { weight }) => sum + weight, 0);
  const shown = {
    kind: trigger.kind,
    name: trigger.key.name,
    targets: trigger.targets.map(({ name, weight }) => ({
      function: name,
      percent: total && Math.round((100 * weight) / total),
    })),
    enabled: trigger.isEnabled,
    no_switch: trigger.noSwitch ?? null,
    message: trigger.message ?? null,
    pending: trigger.isPending ?? false,
    managed_by: trigger.managedBy ?? null,
    created_at: trigger.createdAt ?? null,
  };
  switch (trigger.type) {
    case "route":
      return {
        ...shown,
        type: "route",
        ...routeFieldsOf(trigger.route),
        url: context.urlOf(trigger.route.path),
      };
    case "schedule":
      return { ...shown, type: "schedule", ...scheduleFieldsOf(trigger, context) };
    case "queue": {
      const { queue, maxRetries, broker = null } = trigger;
      return { ...shown, type: "queue", queue, max_retries: maxRetries, broker };
    }
    case "watch":
      return { ...shown, type: "watch", resource: trigger.resource };
  }
}

type Fields<Type> = Omit<Extract<TriggerView, { type: Type }>, keyof z.infer<typeof common> | "type" | "url">;

function routeFieldsOf({ path, isPrefix, takesAnyMethod, methods, host }: Route): Fields<"route"> {
  return {
    path: isPrefix ? `${path.replace(/\/$/, "")}/*` : path,
    methods: takesAnyMethod ? [ANY_METHOD] : methods,
    host: host || null,
  };
}

function scheduleFieldsOf(
  { cron, since, isEnabled, recordedAs }: Extract<ListedTrigger, { type: "schedule" }>,
  { lastRun: call }: TriggerContext,
): Fields<"schedule"> {
  const schedule = validateSchedule(cron) ? undefined : parseSchedule(cron, since);
  const times = {
    cron,
    time_zone: schedule?.timeZone ?? null,
    next_runs: schedule && isEnabled ? nextRuns(schedule) : [],
  };
  if (call === "unavailable") return { ...times, history: call, last_run: null };
  if (!call) return { ...times, history: recordedAs ? "read" : "not_kept", last_run: null };
  const { time, requestId, status, skipped = false, error = null } = call;
  return {
    ...times,
    history: "read",
    last_run: { time: new Date(time).toISOString(), request_id: requestId, status, skipped, error },
  };
}
