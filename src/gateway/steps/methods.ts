// What RFC 9110 asks of an intermediary for particular methods.

import type { Arrival } from "#gateway/arrival.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** Counts `Max-Forwards` down in the function's headers, and returns an answer if the request ends here. */
export function applyMethodRules(
  { request: { method }, hasBody }: Arrival,
  headers: Map<string, string>,
): Response | undefined {
  if (method === "CONNECT") throw new Problem("bad_request", coded("no_tunnels"));
  // Bun discards such a body, and the function must not get the request as if it were whole.
  if ((method === "GET" || method === "HEAD" || method === "TRACE") && hasBody)
    throw new Problem("bad_request", coded("body_not_allowed", { method }));

  const forwards =
    (method === "OPTIONS" || method === "TRACE") && /^\d+$/.exec(headers.get("max-forwards") ?? "");
  if (!forwards) return undefined;
  const left = BigInt(forwards[0]);
  if (left === 0n) return new Response(null, { status: 204 });
  headers.set("max-forwards", String(left - 1n));
  return undefined;
}
