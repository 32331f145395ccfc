// A client that gives its change an id can ask how it ended, if the connection is cut before the answer.

import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import type { Principal } from "#auth/principal.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { problemResponse } from "#support/problem-response.ts";
import { EndedChanges } from "./ended-changes.ts";

const CHANGE_ID_HEADER = "x-sless-change-id";
const AUDIT_EVENTS_SEARCHED = 100;

const changeOutcome = z.discriminatedUnion("state", [
  z.object({ state: z.literal("running") }),
  z.object({ state: z.literal("answered"), status: z.number(), body: z.string() }),
  z
    .object({ state: z.literal("audited"), failure: z.string().nullable() })
    .describe("Only the audit trail knows of it, since another replica made it or the server has restarted."),
  z.object({ state: z.literal("unknown") }).describe("This server has not seen it, and will now refuse it."),
]);
export type ChangeOutcome = z.infer<typeof changeOutcome>;

/** The changes that this process is making, or has lately ended. */
export class ChangeOutcomes {
  readonly #running = new Set<string>();
  readonly #ended = new EndedChanges();

  readonly record: MiddlewareHandler<ApiEnv> = async (c, next) => {
    const id = c.req.header(CHANGE_ID_HEADER);
    if (id === undefined || c.req.method === "GET") return next();
    requireChangeId(id);
    // A browser repeats a request by itself if a connection that it reused is closed. It then has to ask.
    if (this.#running.has(id) || this.#ended.get(id)) {
      const repeated = new Problem("conflict", coded("change_repeated"));
      return problemResponse(repeated, { [CHANGE_ID_HEADER]: "repeated" }, repeated.messages);
    }
    this.#running.add(id);
    c.set("requestId", id);
    try {
      await next();
      const { principal } = c.var;
      if (principal)
        this.#ended.add(id, principal, { status: c.res.status, body: await c.res.clone().text() });
    } finally {
      this.#running.delete(id);
    }
  };

  /** An id that is asked about before it has arrived is refused from then on, so that "unknown" stays true. */
  find(id: string, principal: Principal): ChangeOutcome | undefined {
    if (this.#running.has(id)) return { state: "running" };
    const change = this.#ended.get(id);
    if (!change) this.#ended.add(id, principal);
    const isCallers = change?.namespace === principal.tenant.namespace && change.actor === principal.actor;
    return isCallers && change.answer ? { state: "answered", ...change.answer } : undefined;
  }
}

function requireChangeId(id: string): void {
  if (!/^[0-9a-f]{32}$/.test(id)) throw new Problem("bad_request", coded("bad_change_id"));
}

export function changeOperations(services: Services, outcomes: ChangeOutcomes) {
  async function audited(id: string, principal: Principal): Promise<ChangeOutcome> {
    const { items } = await services.history.auditTrail(principal.tenant.namespace, {
      limit: AUDIT_EVENTS_SEARCHED,
    });
    const event = items.find(({ requestId, actor }) => requestId === id && actor === principal.actor);
    return event ? { state: "audited", failure: event.failure ?? null } : { state: "unknown" };
  }

  return new Router([authenticated(services)]).add(
    route("GET /changes/{id}", { 200: json(changeOutcome) }),
    needs("read", "none"),
    `Returns the outcome of the caller's earlier request that had this id in \`${CHANGE_ID_HEADER}\`.`,
    async (c) => {
      const id = c.req.param("id") ?? "";
      requireChangeId(id);
      const outcome = outcomes.find(id, c.var.principal) ?? (await audited(id, c.var.principal));
      return c.json(outcome, 200, { "cache-control": "no-store" });
    },
  );
}
