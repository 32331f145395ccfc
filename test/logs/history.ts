// What the history holds of one call.
import { expect } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";

/** With `null`, the lines of no call. */
export async function linesOf(tenant: Tenant, name: string, response: Response | null) {
  const id = response?.headers.get("x-request-id") ?? null;
  const { body } = await tenant.api(`GET /functions/${name}/logs?limit=1000`);
  return body.items.filter(({ request_id }) => (request_id ?? null) === id);
}

/** A call is recorded when its work has ended. */
export function callOf(tenant: Tenant, name: string, response: Response) {
  return eventually(async () => {
    const { body } = await tenant.api(`GET /functions/${name}/invocations`);
    const call = body.items.find(({ request_id }) => request_id === response.headers.get("x-request-id"));
    expect(call).toBeDefined();
    return call;
  });
}
