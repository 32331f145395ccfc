// Decides who may call a route.

import {
  currentOf,
  hasScope,
  type Principal,
  reaches,
  requireFunction,
  requireScope,
} from "#auth/principal.ts";
import { noSuchFunction } from "#functions/deploy-request.ts";
import type { Route } from "#functions/route.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import type { ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { noRoute } from "./routing.ts";

export interface AccessOptions {
  functions: FunctionSource;
  authenticator: {
    authenticate(headers: Headers): Promise<Principal>;
    carriesCredentials(headers: Headers): boolean;
  };
}

export type Access = "public" | "private" | "none";

/** It is `none` if a target is missing or expired, since Fission drops such a route. */
export function accessTo(
  functions: FunctionSource,
  { key: { namespace }, targets, isByName }: Route,
): Access {
  let isPrivate = isByName ?? false;
  for (const { name } of targets) {
    const fn = functions.get({ namespace, name });
    if (!fn || fn.isJob || fn.isAside || fn.expiry <= Date.now()) return "none";
    isPrivate ||= fn.isPrivate;
  }
  if (targets.length === 0) return "none";
  return isPrivate ? "private" : "public";
}

/** For a route that is not public. It fails unless the route is private and the caller may invoke its function. */
export async function authorise(
  options: AccessOptions,
  route: Route,
  access: Access,
  { headers }: Request,
): Promise<Principal> {
  const { namespace, name } = route.key;
  const fn = { namespace, name: route.targets[0]?.name ?? "" };
  if (access === "none" && !route.isByName) {
    if (!(await mayRead(options, fn, headers))) throw noRoute();
    throw new Problem("not_found", coded("trigger_without_function", { name }));
  }
  // Access cannot depend on which function is picked.
  if (route.isWeighted) throw new Problem("forbidden", coded("weighted_route_to_private"));
  const principal = await options.authenticator.authenticate(headers);
  if (principal.tenant.namespace !== namespace) throw new Problem("forbidden", coded("function_is_private"));
  requireScope(principal, "invoke");
  requireFunction(principal, fn.name);
  if (access === "none") throw noSuchFunction(fn);
  return principal;
}

/** Whether a caller that was let in may still invoke the function. */
export function mayStillInvoke(caller: Principal, name: string): boolean {
  const now = currentOf(caller);
  return now !== undefined && reaches(now, name);
}

/** Whether the caller may be told what is wrong with the function. */
export async function mayRead(
  { authenticator }: AccessOptions,
  fn: ObjectKey,
  headers: Headers,
): Promise<boolean> {
  if (!authenticator.carriesCredentials(headers)) return false;
  const principal = await authenticator.authenticate(headers).catch(() => undefined);
  return (
    principal?.tenant.namespace === fn.namespace && hasScope(principal, "read") && reaches(principal, fn.name)
  );
}
