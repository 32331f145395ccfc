// Stores a request whose call is to be made later, and answers for the function.

import type { Route } from "#functions/route.ts";
import { Refusal } from "#gateway/refusal.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { AsyncCalls } from "#triggers/async-calls.ts";
import { type BodyOptions, readInTime } from "./request-body.ts";
import type { RoutedRequest } from "./routing.ts";
import { targetOf } from "./target.ts";

export interface AsyncOptions {
  asyncCalls: Pick<AsyncCalls, "accept" | "bodyLimit">;
  bodies: BodyOptions;
}

/** Only a call by name can ask for it. On a function's own URL the query is the function's. */
const ASKED = /(?<=[?&])async=true(&|$)/;

export function isAsync(functions: FunctionSource, { arrival, match: { route } }: RoutedRequest): boolean {
  const { request, search } = arrival;
  if (route.isByName && ASKED.test(search)) return true;
  if (!hasAsyncTarget(functions, route)) return false;
  if (route.isWeighted) throw new Problem("forbidden", coded("weighted_route_to_async"));
  // A preflight asks a question, which only the function can answer.
  return !(request.method === "OPTIONS" && request.headers.has("access-control-request-method"));
}

function hasAsyncTarget(functions: FunctionSource, { key: { namespace }, targets }: Route): boolean {
  return targets.some(({ name }) => functions.get({ namespace, name })?.isAsync);
}

/**
 * The function's own CORS headers come too late for this answer. It says only whether the request was stored, so any
 * page that was able to send the request may read it.
 */
export async function acceptAsync(
  options: AsyncOptions,
  routed: RoutedRequest,
  headers: Map<string, string>,
  source: string | undefined,
): Promise<Response> {
  const origin = headers.get("origin");
  const cors: Record<string, string> = origin
    ? { "access-control-allow-origin": origin, "access-control-allow-credentials": "true", vary: "origin" }
    : {};
  const id = await store(options, routed, headers, source).catch((error) => {
    throw isProblem(error) ? new Refusal(error.code, error.message, cors) : error;
  });
  return Response.json({ id }, { status: 202, headers: { ...cors, [REQUEST_ID_HEADER]: id } });
}

async function store(
  { asyncCalls, bodies }: AsyncOptions,
  { arrival, match: { route, method, path } }: RoutedRequest,
  headers: Map<string, string>,
  source: string | undefined,
): Promise<string> {
  const { request, search } = arrival;
  if (headers.has("sec-websocket-key")) throw new Problem("bad_request", coded("async_websocket"));
  const target = targetOf(route);
  const limit = asyncCalls.bodyLimit.bytes < bodies.limit.bytes ? asyncCalls.bodyLimit : bodies.limit;
  // The body is in memory until it is stored, so the number of them is what bounds that memory.
  using held = new DisposableStack();
  held.defer(bodies.waiting.enter(target.namespace));
  const body = await readInTime(request, limit);
  const query =
    route.isByName && ASKED.test(search) ? search.replace(ASKED, "").replace(/[?&]$/, "") : search;
  return await asyncCalls.accept(target, {
    method,
    path: path + query,
    callerPath: arrival.pathname,
    headers,
    body,
    source,
  });
}
