// Decides who may call a route.
import type { Route } from "#functions/route.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { Problem } from "#support/problem.ts";
import { noRoute } from "./routing.ts";

export interface AccessOptions {
  functions: FunctionSource;
  authenticator: {
    authenticate(headers: Headers): Promise<{ namespace: string }>;
    carriesCredentials(headers: Headers): boolean;
  };
}

export type Access = "public" | "private" | "none";

/** It is `none` if a target is missing or expired, since Fission drops such a route. */
export function accessTo(functions: FunctionSource, { key: { namespace }, targets }: Route): Access {
  let isPrivate = false;
  for (const { name } of targets) {
    const fn = functions.get({ namespace, name });
    if (!fn || fn.isJob || fn.expiry <= Date.now()) return "none";
    isPrivate ||= fn.isPrivate;
  }
  if (targets.length === 0) return "none";
  return isPrivate ? "private" : "public";
}

/** For a route that is not public. It fails unless the route is private and the caller is its owner. */
export async function requireOwner(
  options: AccessOptions,
  route: Route,
  access: Access,
  { headers }: Request,
): Promise<void> {
  const { namespace, name } = route.key;
  if (access === "none") {
    if (!(await isOwner(options, namespace, headers))) throw noRoute();
    throw new Problem("not_found", `The trigger ${name} names a function that does not exist.`);
  }
  // Access cannot depend on which function is picked.
  if (route.isWeighted)
    throw new Problem(
      "forbidden",
      "A weighted route cannot lead to a private function. Make it public, or take it out of the weights.",
    );
  if ((await options.authenticator.authenticate(headers)).namespace !== namespace)
    throw new Problem("forbidden", "This function is private, and the token is not its owner's.");
}

export async function isOwner(
  { authenticator }: AccessOptions,
  namespace: string,
  headers: Headers,
): Promise<boolean> {
  if (!authenticator.carriesCredentials(headers)) return false;
  return (await authenticator.authenticate(headers).catch(() => undefined))?.namespace === namespace;
}
