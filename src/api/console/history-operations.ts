import { z } from "zod";
import type { InvocationPage } from "#history/history.ts";
import { totalOf } from "#tenants/administration.ts";
import { type Operation, operation } from "./operation.ts";
import * as results from "./results.ts";

const limit = z.coerce.number().int().min(1).max(1000).default(100);

export const pageQuery = z.object({ limit, cursor: z.string().optional() });

export function invocationPageOf({ items, next }: InvocationPage): results.InvocationPage {
  return {
    next: next ?? null,
    items: items.map((call) => ({
      time: new Date(call.time).toISOString(),
      trigger: call.trigger,
      trigger_name: call.triggerName ?? null,
      method: call.method,
      path: call.path,
      status: call.status,
      duration_ms: Math.round(call.durationMs * 10) / 10,
      cold_start: call.coldStart ?? null,
      request_id: call.requestId,
      error: call.error ?? null,
    })),
  };
}

export const historyOperations: Operation[] = [
  operation({
    method: "GET",
    path: "/functions/{name}/invocations",
    summary: "A function's calls, newest first. Pass `next` as `cursor` for older ones.",
    query: pageQuery,
    result: results.invocationPage,
    async handle({ key, query }, { queries, history }) {
      await queries.require(key);
      return invocationPageOf(await history.invocations(key, query));
    },
  }),
  operation({
    method: "GET",
    path: "/functions/{name}/logs",
    summary:
      "The latest lines that a function printed, oldest first. Pass `older` as `before` to go back, and `newest` as `after` to follow.",
    query: z.object({ limit, before: z.string().optional(), after: z.string().optional() }),
    result: results.logPage,
    async handle({ key, query }, { queries, history, collectLogs }) {
      await queries.require(key);
      await collectLogs?.(key);
      const { items, older = null, newest = null } = await history.logs(key, query);
      return {
        items: items.map(({ time, stream, line }) => ({ time: new Date(time).toISOString(), stream, line })),
        older,
        newest,
      };
    },
  }),
  operation({
    method: "GET",
    path: "/usage",
    summary:
      "The tenant's calls and GB-seconds in a month (UTC), and how much of its function limit it uses.",
    query: z.object({
      month: z
        .string()
        .regex(/^\d{4}-(0[1-9]|1[0-2])$/, "must be a month, such as 2025-01")
        .optional(),
    }),
    result: results.usage,
    async handle({ tenant: { namespace }, query }, { history, queries, tenants }) {
      const month = query.month ?? new Date().toISOString().slice(0, 7);
      const rows = await history.usage({ month, namespace });
      const { calls, errors, gbSeconds } = totalOf(rows);
      return {
        month,
        calls,
        errors,
        gb_seconds: gbSeconds,
        by_function: rows.map(({ function: name, calls, errors, gbSeconds }) => ({
          name,
          calls,
          errors,
          gb_seconds: gbSeconds,
        })),
        functions: (await queries.list(namespace)).length,
        max_functions: tenants.quotaOf(namespace).functions,
      };
    },
  }),
];
