import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Tenant } from "./tenant.ts";

export const scopes = ["read", "deploy", "invoke", "publish"] as const;
export type Scope = (typeof scopes)[number];

/** What a caller may do in its tenant. */
export interface Rights {
  scopes: readonly Scope[];
  /** All of them, unless given. */
  functions?: readonly string[];
  /** In milliseconds since the epoch. */
  expiresAt?: number;
}

/** Who calls: a person with the tenant's token, an API key, or a function. */
export interface Principal extends Rights {
  tenant: Tenant;
  /** For the audit trail and for messages. */
  actor: string;
  keyId?: string;
  /** Left out for a token, which cannot be revoked here. */
  current?(): Principal | undefined;
}

export function ownerOf(tenant: Tenant): Principal {
  return { tenant, actor: tenant.sub, scopes };
}

/** The same caller now, or nothing if it has been revoked or has expired. It is for what outlasts a request. */
export function currentOf(principal: Principal): Principal | undefined {
  return principal.current ? principal.current() : principal;
}

/** `deploy` includes `read`, since no tool can change what it cannot see. */
export function hasScope(rights: Rights, scope: Scope): boolean {
  return rights.scopes.includes(scope) || (scope === "read" && rights.scopes.includes("deploy"));
}

export function reaches({ functions }: Rights, name: string): boolean {
  return !functions || functions.includes(name);
}

/** Whether `rights` allow everything that `other` does. */
export function covers(rights: Rights, other: Rights): boolean {
  return (
    other.scopes.every((scope) => hasScope(rights, scope)) &&
    (!rights.functions || (other.functions?.every((name) => reaches(rights, name)) ?? false)) &&
    (other.expiresAt ?? Number.POSITIVE_INFINITY) <= (rights.expiresAt ?? Number.POSITIVE_INFINITY)
  );
}

export function requireScope(principal: Principal, scope: Scope): void {
  if (hasScope(principal, scope)) return;
  throw new Problem(
    "forbidden",
    coded("scope_needed", { scope, actor: principal.actor, scopes: principal.scopes.join(", ") }),
  );
}

export function requireFunction(principal: Principal, name: string): void {
  if (!reaches(principal, name)) throw limited(principal, say("not_to_function", { name }));
}

export function requireWholeTenant(principal: Principal): void {
  if (principal.functions) throw limited(principal, say("concerns_whole_tenant"));
}

function limited({ actor, functions = [], keyId }: Principal, reason: string): Problem {
  const hint = keyId ? "" : say("can_invoke_says_which");
  return new Problem(
    "forbidden",
    functions.length > 0
      ? coded("access_limited", { actor, functions: functions.join(", "), reason, hint })
      : coded("access_to_nothing", { actor, reason, hint }),
  );
}

/** A function gets a token with what its `can_invoke` names, so a limited key may add only what it could do itself. */
export function requireGrantable(
  principal: Principal,
  wanted: string[] | null | undefined,
  present: string[] | null | undefined,
): void {
  if (!principal.functions || !wanted) return;
  if (!present) requireScope(principal, "publish");
  for (const name of wanted) if (!present?.includes(name)) requireFunction(principal, name);
}
