import type { ObjectKey } from "#store/store.ts";
import { FUNCTION_TOKEN_PREFIX, partsOf } from "#support/credentials.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Principal } from "./principal.ts";
import { tenantIn } from "./tenant.ts";

export interface FunctionTokenOptions {
  /** From memory. */
  grantOf(fn: ObjectKey): { canInvoke?: string[]; tokenHash?: string } | undefined;
  subjectOf(namespace: string): string | undefined;
}

export function functionActor(name: string): string {
  return say("actor_function", { name });
}

/** Checks the token of a function that has `can_invoke`. It allows what that setting says at the time of the call. */
export function verifyFunctionToken(options: FunctionTokenOptions, token: string): Principal {
  const [namespace = "", name = ""] = partsOf(FUNCTION_TOKEN_PREFIX, token);
  const hash = sha256Hex(token);
  function current(): Principal | undefined {
    const { canInvoke, tokenHash } = options.grantOf({ namespace, name }) ?? {};
    const sub = options.subjectOf(namespace);
    if (!canInvoke || tokenHash !== hash || sub === undefined) return undefined;
    return {
      tenant: tenantIn(namespace, sub),
      actor: functionActor(name),
      scopes: ["invoke", "publish"],
      functions: canInvoke,
      current,
    };
  }
  const principal = current();
  if (principal) return principal;
  throw new Problem("unauthorized", coded("not_a_function_token"));
}
