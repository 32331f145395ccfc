import { z } from "zod";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import { hasScope, requireFunction } from "#auth/principal.ts";
import { ASYNC_STATES, type AsyncRecord } from "#history/async-records.ts";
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

export function asyncOperations(services: Services) {
  return new Router([authenticated(services)]).add(
    route("GET /async/{id}", { 200: json(asyncCall) }),
    { ...needs("read", "some"), orScope: "invoke" },
    "How an async call stands. The scope `invoke` will do too, and is not told why it failed.",
    async (c) => {
      const { principal, tenant } = c.var;
      const mayRead = hasScope(principal, "read");
      const record = await services.asyncCalls.show(tenant.namespace, c.req.param("id") ?? "");
      requireFunction(principal, record.function);
      return c.json(viewOf(mayRead ? record : { ...record, error: record.error && WITHHELD_CAUSE }));
    },
  );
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
