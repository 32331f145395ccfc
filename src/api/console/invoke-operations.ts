import { METHODS } from "node:http";
import type { Context } from "hono";
import { z } from "zod";
import { anyBytes, json, Router, route } from "#api/openapi.ts";
import { needs } from "#api/permissions.ts";
import { authenticated, keyOf, parseBody } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { versionQuery } from "#api/versions.ts";
import { hasScope, requireScope } from "#auth/principal.ts";
import { isSpecializePath, normalisePath } from "#gateway/path.ts";
import { headersForTestInvoke } from "#gateway/steps/request-headers.ts";
import { readBody, type SizeLimit } from "#support/bodies.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { acceptedCall } from "./async-operations.ts";
import { invokeLater, testInvoke, testInvokeResult, WITHHELD_CAUSE } from "./test-invoke.ts";

const HEADERS_HEADER = "x-sless-headers";

const headerSet = z.record(
  z.string().regex(/^[\w-]+$/, say("bad_header_name")),
  z.string().regex(/^[\t -~]*$/, say("not_printable_ascii")),
);

const invokeQuery = z.object({
  method: z
    .enum(
      METHODS.filter((method) => method !== "CONNECT"),
      say("bad_method"),
    )
    .default("POST"),
  path: z.string().startsWith("/").default("/").describe("The path that the function sees, with any query."),
  headers: z
    .string()
    .optional()
    .describe(
      `More headers, as a JSON object. In the header \`${HEADERS_HEADER}\` it stays out of proxies' logs.`,
    ),
  version: versionQuery.describe(
    "A kept version, whether or not it has traffic. This needs the scope `deploy` too.",
  ),
  full_timeout: z
    .stringbool()
    .prefault("false")
    .describe("Waits as long as the function's own timeout allows, and not only `FISSION_INVOKE_TIMEOUT`."),
  async: z
    .stringbool()
    .prefault("false")
    .describe(
      "Stores the request and answers 202. The call is made afterwards. It honours `Idempotency-Key`.",
    ),
});

export function invokeOperations(services: Services) {
  const { testInvocation, asyncCalls, authenticator } = services;

  async function accept(c: Context<ApiEnv>, query: z.infer<typeof invokeQuery>): Promise<string> {
    if (query.version)
      throw new Problem("bad_request", aboutField("version", say("async_call_has_no_version")));
    const { body = new Uint8Array(), ...request } = await requestOf(c, query, asyncCalls.bodyLimit);
    if (authenticator.carriesCredentials(new Headers([...request.headers])))
      request.headers.delete("authorization");
    return invokeLater(testInvocation, keyOf(c), { ...request, body, source: c.var.principal.actor });
  }

  return new Router([authenticated(services)]).add(
    route(
      "POST /functions/{name}/invoke",
      { 200: json(testInvokeResult), 202: json(acceptedCall) },
      { query: invokeQuery, body: anyBytes },
    ),
    needs("invoke", "function"),
    "Calls the function with the request body, whether or not it has a route. If the function cannot respond, returns a 5xx whose `error` says why.",
    async (c) => {
      const query = c.req.valid("query");
      if (query.async) return c.json({ id: await accept(c, query) }, 202);
      // A version without traffic may be one that was taken back for a hole in it.
      if (query.version) requireScope(c.var.principal, "deploy");
      const request = await requestOf(c, query, testInvocation.bodyLimit);
      const call = { ...request, signal: c.req.raw.signal, trigger: { type: "console" as const } };
      const result = await testInvoke(testInvocation, keyOf(c), call, {
        version: query.version,
        hasFullTimeout: query.full_timeout,
      });
      return c.json(
        result.error && !hasScope(c.var.principal, "read") ? { ...result, error: WITHHELD_CAUSE } : result,
        (result.code ? new Problem(result.code, "").status : 200) as 200,
      );
    },
  );
}

async function requestOf(
  c: Context<ApiEnv>,
  { method, path, headers }: z.infer<typeof invokeQuery>,
  limit: SizeLimit,
): Promise<{ method: string; path: string; headers: Map<string, string>; body?: Uint8Array }> {
  const url = new URL(`http://function${path}`);
  const { raw } = normalisePath(url.pathname);
  if (isSpecializePath(raw)) throw new Problem("bad_request", aboutField("path", say("path_reserved")));
  const chosen = validated(
    z.object({ headers: headerSet }),
    { headers: parseBody(headers || c.req.header(HEADERS_HEADER) || "{}", "headers:") },
    "bad_request",
  );
  const body = await readBody(c.req.raw, limit);
  return {
    method,
    path: raw + url.search,
    headers: headersForTestInvoke(c.req.raw.headers, chosen.headers, c.var.requestId),
    body: body.length > 0 && !["GET", "HEAD"].includes(method) ? body : undefined,
  };
}
