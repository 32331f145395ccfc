// Puts each change in its tenant's audit trail.
import type { Context, MiddlewareHandler } from "hono";
import type { Author } from "#functions/deploy-request.ts";
import { isRecord } from "#support/json.ts";
import { isProblem } from "#support/problem.ts";
import { changedKeys } from "#support/records.ts";
import type { ApiEnv, Services } from "./services.ts";

/** Our own clients say who they are. For any other, the door is the API. */
const CLIENTS: Record<string, string> = { "sless-cli": "cli", "sless-terraform": "terraform" };
const APIS = [
  ["/console/", "console"],
  ["/v1/", "v1"],
  ["/apis/platform.", "deploy"],
] as const;

export function authorOf(c: Context<ApiEnv>): Author {
  const client = c.req.header("user-agent") ?? "";
  const api = APIS.find(([prefix]) => c.req.path.startsWith(prefix))?.[1] ?? "objects";
  return { actor: c.var.principal.actor, door: (Object.hasOwn(CLIENTS, client) && CLIENTS[client]) || api };
}

export function audited(services: Pick<Services, "history">): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    await next();
    if (!c.var.audit?.isDeferred) await recordChange(services, c, c.error);
  };
}

/** A request that was refused changed nothing, and is left out. A deploy that failed, or may have, is not. */
export async function recordChange(
  { history }: Pick<Services, "history">,
  c: Context<ApiEnv>,
  error?: unknown,
): Promise<void> {
  const { action, audit = {}, tenant, requestId } = c.var;
  const isRefused =
    isProblem(error) && error.status < 500 && !isProblem(error, "build_failed", "load_failed");
  if (!action || isRefused) return;
  await history.audit({
    ...{ ...authorOf(c), action, requestId },
    namespace: tenant.namespace,
    target: audit.target ?? c.var.named ?? "",
    changes: audit.changes ?? [],
    failure: error === undefined ? undefined : isProblem(error) ? error.code : "internal",
  });
}

const VARIABLES = ["env", "env_changes", "env_vars", "secret_env", "build_env_vars"];

/** The names of the fields that differ, and for a set of variables the name of each. */
export function changedFields(before: object | undefined, after: object): string[] {
  return changedKeys(before, after).flatMap((field) => {
    const [was, is] = [Object(before)[field], Object(after)[field]];
    const isSet = VARIABLES.includes(field) && isRecord(is);
    const set = field === "env_changes" ? "env" : field;
    return isSet ? changedKeys(was, is).map((name) => `${set}.${name}`) : field;
  });
}
