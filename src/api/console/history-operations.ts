import { z } from "zod";
import {
  invocationPageOf,
  invocationQuery,
  invocationQueryOf,
  logPageOf,
  logQuery,
  logQueryOf,
  pageQuery,
} from "#api/history-queries.ts";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated, keyOf } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { versionQuery } from "#api/versions.ts";
import { reaches } from "#auth/principal.ts";
import type { Span } from "#history/history.ts";
import { MINUTE_MS } from "#history/records.ts";
import { say } from "#support/messages/index.ts";
import { totalOf } from "#tenants/administration.ts";
import * as results from "./results.ts";

const auditQuery = pageQuery.extend({
  target: z.string().optional().describe("Only the changes of what has this name."),
});

const yearAndMonth = z.string().regex(/^\d{4}-(0[1-9]|1[0-2])$/, say("bad_month"));

const RANGES = { "1h": [1, 60], "24h": [30, 48], "7d": [180, 56] } as const;
const rangeQuery = z.object({
  range: z.enum(["1h", "24h", "7d"]).default("1h"),
  version: versionQuery.describe("Only this version's calls."),
});

/** Its last step is the one that is under way. */
function spanUntilNow(stepMinutes: number, steps: number): Span {
  const stepMs = stepMinutes * MINUTE_MS;
  return { from: (Math.floor(Date.now() / stepMs) - steps + 1) * stepMs, stepMs, steps };
}

const tenths = (value: number): number => Math.round(value * 10) / 10;

export function historyOperations(services: Services) {
  const { queries, history, tenants, collectLogs } = services;
  return new Router([authenticated(services)])
    .add(
      route(
        "GET /functions/{name}/invocations",
        { 200: json(results.invocationPage) },
        { query: invocationQuery },
      ),
      needs("read", "function"),
      "Lists a function's calls, newest first. Pass `next` as `cursor` for older ones.",
      async (c) => {
        await queries.require(keyOf(c));
        const query = invocationQueryOf(c.req.valid("query"));
        return c.json(invocationPageOf(await history.invocations(keyOf(c), query)));
      },
    )
    .add(
      route("GET /functions/{name}/logs", { 200: json(results.logPage) }, { query: logQuery }),
      needs("read", "function"),
      "Returns a function's latest log lines, oldest first. Pass `older` as `before` to go back, and `newest` as `after` to follow, with the same filters.",
      async (c) => {
        await queries.require(keyOf(c));
        const query = logQueryOf(c.req.valid("query"));
        // Lines that are collected now come after every cursor.
        if (!query.before) await collectLogs?.(keyOf(c));
        return c.json(logPageOf(await history.logs(keyOf(c), query)));
      },
    )
    .add(
      route(
        "GET /usage",
        { 200: json(results.usage) },
        { query: z.object({ month: yearAndMonth.optional() }) },
      ),
      needs("read", "tenant"),
      "Returns the tenant's calls and GB-seconds in a month (UTC), and how much of its function limit it uses.",
      async (c) => {
        const { namespace } = c.var.tenant;
        const { month = new Date().toISOString().slice(0, 7) } = c.req.valid("query");
        const rows = await history.usage({ month, namespace });
        return c.json({
          month,
          ...totalsView(totalOf(rows)),
          by_function: rows.map((row) => ({ name: row.function, ...totalsView(row) })),
          functions: (await queries.list(namespace)).length,
          max_functions: tenants.quotaOf(namespace).functions,
        });
      },
    )
    .add(
      route("GET /audit", { 200: json(results.auditPage) }, { query: auditQuery }),
      needs("read", "tenant"),
      "Lists who changed what, when and with which tool, newest first. Pass `next` as `cursor` for older ones.",
      async (c) => {
        const { items, next = null } = await history.auditTrail(c.var.tenant.namespace, c.req.valid("query"));
        const events = items.map(({ namespace, time, failure = null, requestId = null, ...event }) => ({
          time: new Date(time).toISOString(),
          ...event,
          failure,
          request_id: requestId,
        }));
        return c.json({ items: events, next });
      },
    )
    .add(
      route("GET /activity", { 200: json(results.sparklines) }),
      needs("read", "some"),
      "Returns hourly call counts for the last 24 hours, oldest first, for every function that was called.",
      async (c) => {
        const span = spanUntilNow(60, 24);
        const calls = new Map<string, number[]>();
        const steps = await history.activity({ namespace: c.var.tenant.namespace }, span);
        for (const step of steps.filter((step) => reaches(c.var.principal, step.function)))
          calls.getOrInsertComputed(step.function, () => Array(span.steps).fill(0))[step.index] = step.calls;
        return c.json({ step_sec: span.stepMs / 1000, calls: Object.fromEntries(calls) });
      },
    )
    .add(
      route("GET /functions/{name}/activity", { 200: json(results.activity) }, { query: rangeQuery }),
      needs("read", "function"),
      "Returns a function's calls, errors and latency over a `range` (`1h`, `24h` or `7d`), oldest first.",
      async (c) => {
        await queries.require(keyOf(c));
        const { range, version } = c.req.valid("query");
        const [stepMinutes, count] = RANGES[range];
        const span = spanUntilNow(stepMinutes, count);
        const busy = new Map(
          (await history.activity({ ...keyOf(c), version }, span)).map((step) => [step.index, step]),
        );
        const steps = Array.from({ length: count }, (_, index) => {
          const step = busy.get(index);
          return {
            time: new Date(span.from + index * span.stepMs).toISOString(),
            calls: step?.calls ?? 0,
            errors: step?.errors ?? 0,
            mean_ms: step ? tenths(step.totalMs / step.calls) : null,
            max_ms: step ? tenths(step.longestMs) : null,
          };
        });
        return c.json({ step_sec: span.stepMs / 1000, steps });
      },
    );
}

function totalsView({ calls, errors, gbSeconds }: Record<"calls" | "errors" | "gbSeconds", number>) {
  return { calls, errors, gb_seconds: gbSeconds };
}
