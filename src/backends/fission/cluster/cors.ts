// The gateway's half of carrying CORS headers across Fission's internal router. `CORS_HEADER` has the contract.
import type { CallHeaders } from "#invocation/runner.ts";
import { CORS_HEADER, CORS_PREFIX } from "#languages/adapter.ts";

/** The router takes an OPTIONS for a preflight only if it has this header. */
const PREFLIGHT_HEADER = "access-control-request-method";

export function withCorsWrapped(headers: CallHeaders): Map<string, string> {
  const wrapped = new Map(headers).set(CORS_HEADER, "1");
  const method = wrapped.get(PREFLIGHT_HEADER);
  if (method !== undefined) wrapped.set(CORS_PREFIX + PREFLIGHT_HEADER, method).delete(PREFLIGHT_HEADER);
  return wrapped;
}

export function unwrapCors(headers: Headers): void {
  for (const [name, value] of [...headers]) {
    if (!name.startsWith(`${CORS_PREFIX}access-control-`)) continue;
    headers.delete(name);
    headers.set(name.slice(CORS_PREFIX.length), value);
  }
}
