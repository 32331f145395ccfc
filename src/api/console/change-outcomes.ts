// A client that gives its change an id can ask how it ended, if the connection is cut before the answer.

import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import { json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import type { Principal } from "#auth/principal.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

const CHANGE_ID_HEADER = "x-sless-change-id";
const KEPT_MS = 5 * 60_000;
const MOST_KEPT = 1000;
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

interface Answer {
  caller: string;
  status: number;
  body: string;
}

/** The latest changes of this process, by id. An answer can hold a new key, so it is only in memory. */
export class ChangeOutcomes {
  readonly #changes = new Map<string, Answer | "running" | "refused">();

  readonly record: MiddlewareHandler<ApiEnv> = async (c, next) => {
    const id = c.req.header(CHANGE_ID_HEADER);
    if (id === undefined || c.req.method === "GET") return next();
    requireChangeId(id);
    // A browser repeats a request by itself if a connection that it reused is closed. It then has to ask.
    if (this.#changes.has(id))
      return c.json(
        { error: say("change_repeated"), code: "conflict", details: [coded("change_repeated")] },
        409,
        {
          [CHANGE_ID_HEADER]: "repeated",
        },
      );
    this.#changes.set(id, "running");
    c.set("requestId", id);
    try {
      await next();
      const { principal } = c.var;
      if (principal)
        this.#keep(id, {
          caller: callerOf(principal),
          status: c.res.status,
          body: await c.res.clone().text(),
        });
    } finally {
      if (this.#changes.get(id) === "running") this.#changes.delete(id);
    }
  };

  /** An id that is asked about before it has arrived is refused from then on, so that "unknown" stays true. */
  find(id: string, principal: Principal): ChangeOutcome | undefined {
    const change = this.#changes.get(id);
    if (change === undefined) this.#keep(id, "refused");
    if (change === "running") return { state: "running" };
    if (typeof change !== "object" || change.caller !== callerOf(principal)) return undefined;
    return { state: "answered", status: change.status, body: change.body };
  }

  #keep(id: string, change: Answer | "refused"): void {
    this.#changes.set(id, change);
    const [oldest] = this.#changes.keys();
    if (oldest && this.#changes.size > MOST_KEPT) this.#changes.delete(oldest);
    setTimeout(() => this.#changes.delete(id), KEPT_MS).unref();
  }
}

function callerOf({ tenant, actor }: Principal): string {
  return `${tenant.namespace} ${actor}`;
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
    `How the caller's own request ended that had this id in \`${CHANGE_ID_HEADER}\`.`,
    async (c) => {
      const id = c.req.param("id") ?? "";
      requireChangeId(id);
      const outcome = outcomes.find(id, c.var.principal) ?? (await audited(id, c.var.principal));
      return c.json(outcome, 200, { "cache-control": "no-store" });
    },
  );
}
