// What each route asks of its caller.

import type { Context, MiddlewareHandler } from "hono";
import {
  hasScope,
  requireFunction,
  requireGrantable,
  requireScope,
  requireWholeTenant,
  type Scope,
} from "#auth/principal.ts";
import type { ObjectKey } from "#store/store.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { ApiEnv, Services } from "./services.ts";

/**
 * What a route is about, which decides for a key that is limited to some functions. `function` is the one that the
 * path's `:name` names. With `some`, the handler checks or leaves out each function. `none` concerns no function, and
 * `tenant` may concern any, so such a key is refused.
 */
export type Subject = "function" | "some" | "none" | "tenant";

export interface Permission {
  scope: Scope | "any";
  /** Will do in place of `scope`. */
  orScope?: Scope;
  subject: Subject;
  /** What the audit trail calls it, such as `function.update`. */
  action?: string;
}

export function needs(scope: Exclude<Permission["scope"], "deploy">, subject: Subject): Permission {
  return { scope, subject };
}

/** Whatever needs `deploy` is a change, and goes in the audit trail. */
export function changes(subject: Subject, action: string): Permission {
  return { scope: "deploy", subject, action };
}

/** It comes after `authenticated`. The permission is on it, so that a test can read it off each route. */
export function allow(permission: Permission): MiddlewareHandler<ApiEnv> & { permission: Permission } {
  const { scope, orScope, subject } = permission;
  const check: MiddlewareHandler<ApiEnv> = (c, next) => {
    const { principal } = c.var;
    if (scope !== "any" && !(orScope && hasScope(principal, orScope))) requireScope(principal, scope);
    if (subject === "tenant") requireWholeTenant(principal);
    if (subject === "function") requireFunction(principal, c.req.param("name") ?? "");
    c.set("action", permission.action);
    c.set("named", c.req.param("name"));
    return next();
  };
  return Object.assign(check, { permission });
}

/** Refuses a `can_invoke` or an `on_failure` that would let the function call more than the caller may. */
export async function checkCallees(
  c: Context<ApiEnv>,
  { functions }: Pick<Services, "functions">,
  key: ObjectKey,
  wanted: { can_invoke?: unknown; on_failure?: unknown },
): Promise<void> {
  const { principal } = c.var;
  const { can_invoke: callees, on_failure: handler } = wanted;
  if (handler === key.name)
    throw new Problem("invalid", aboutField("on_failure", say("on_failure_is_itself")));
  if (!principal.functions || !(callees || handler)) return;
  const present = (await functions.read(key)).live?.settings;
  // Any other type is refused by the request's own validation.
  if (Array.isArray(callees)) requireGrantable(principal, callees, present?.canInvoke);
  if (handler && typeof handler === "string" && handler !== present?.onFailure)
    requireFunction(principal, handler);
}
