import type { Context } from "hono";
import { z } from "zod";
import { pageQuery } from "#api/history-queries.ts";
import { json, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { deadLetterView, deadLetterViewOf, queuesOf } from "#api/queues.ts";
import { authenticated } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { hasScope, requireFunction } from "#auth/principal.ts";
import { functionName } from "#functions/spec.ts";
import { ASYNC_STATES, type AsyncRecord } from "#history/async-records.ts";
import { asyncQueueOf, type QueueKey } from "#queue/names.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { WITHHELD_CAUSE } from "./test-invoke.ts";

export const acceptedCall = z.object({ id: z.string().describe("Also the request id of each attempt.") });

const asyncCall = acceptedCall.extend({
  function: z.string(),
  state: z.enum(ASYNC_STATES).describe("A call is `waiting` between its attempts too."),
  attempts: z.int().describe("Those that have begun."),
  status: z.int().nullable().describe("This and the next three are of the latest attempt that has ended."),
  result: z.string().nullable().describe("The body, as text."),
  result_truncated: z.boolean(),
  error: z.string().nullable(),
  accepted_at: z.string(),
  ended_at: z.string().nullable(),
});

export type AsyncCall = z.infer<typeof asyncCall>;

const listQuery = pageQuery.extend({
  state: z.enum(ASYNC_STATES).optional(),
  function: functionName.optional(),
});
const asyncPage = z.object({ items: z.array(asyncCall), next: z.string().nullable() });

export function asyncOperations(services: Services) {
  const { asyncCalls, history } = services;

  async function recordIn(c: Context<ApiEnv>): Promise<AsyncRecord> {
    const record = await asyncCalls.show(c.var.tenant.namespace, c.req.param("id") ?? "");
    requireFunction(c.var.principal, record.function);
    return record;
  }

  return new Router([authenticated(services)])
    .add(
      route("GET /async", { 200: json(asyncPage) }, { query: listQuery }),
      needs("read", "some"),
      "Lists async calls, newest first. Pass `next` as `cursor` for older ones. A `result` over 2 KB is null in the list.",
      async (c) => {
        const { principal, tenant } = c.var;
        const { function: name, ...query } = c.req.valid("query");
        if (name) requireFunction(principal, name);
        const functions = name ? [name] : principal.functions;
        const { items, next = null } = await history.asyncCalls.list(tenant.namespace, {
          ...query,
          functions,
        });
        return c.json({ items: items.map(viewOf), next });
      },
    )
    .add(
      route("GET /async/{id}", { 200: json(asyncCall) }),
      { ...needs("read", "some"), orScope: "invoke" },
      "Shows the state of an async call. The scope `invoke` is also accepted, but does not see why the call failed.",
      async (c) => {
        const mayRead = hasScope(c.var.principal, "read");
        const record = await recordIn(c);
        return c.json(viewOf(mayRead ? record : { ...record, error: record.error && WITHHELD_CAUSE }));
      },
    )
    .add(
      route("GET /async/{id}/request", { 200: json(deadLetterView) }),
      needs("read", "some"),
      "Returns the request of a failed async call, for as long as it is a dead letter.",
      async (c) => {
        const record = await recordIn(c);
        return c.json(deadLetterViewOf(await queuesOf(services).findDead(queueOfFailed(record), record.id)));
      },
    )
    .add(
      route("POST /async/{id}/retry", { 202: json(acceptedCall) }),
      changes("some", "async.retry"),
      "Retries a failed async call, with the same id and a fresh set of retries.",
      async (c) => {
        const record = await recordIn(c);
        c.set("audit", { target: record.function, changes: [`id=${record.id}`] });
        await asyncCalls.redrive(queueOfFailed(record), record.id);
        return c.json({ id: record.id }, 202);
      },
    );
}

function queueOfFailed({ namespace, function: name, state }: AsyncRecord): QueueKey {
  if (state !== "failed") throw new Problem("conflict", coded("async_call_not_failed"));
  return asyncQueueOf({ namespace, name });
}

function viewOf(record: AsyncRecord): AsyncCall {
  const { id, state, attempts, status, result, error, acceptedAt, endedAt } = record;
  return {
    ...{ id, function: record.function, state, attempts },
    status: status ?? null,
    result: result?.text ?? null,
    result_truncated: result?.isTruncated ?? false,
    error: error ?? null,
    accepted_at: new Date(acceptedAt).toISOString(),
    ended_at: endedAt === undefined ? null : new Date(endedAt).toISOString(),
  };
}
