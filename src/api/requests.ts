import type { Context, MiddlewareHandler } from "hono";
import type { ObjectKey } from "#store/store.ts";
import { readBody, type SizeLimit } from "#support/bodies.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { letCallsPass } from "#support/time-slices.ts";
import type { ApiEnv, Services } from "./services.ts";

/** Finds the caller and its tenant, made on its first request, and refuses a path whose `:namespace` is another's. */
export function authenticated(
  { authenticator, names, tenants }: Services,
  { provisions = true } = {},
): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const principal = await authenticator.authenticate(c.req.raw.headers);
    await letCallsPass();
    const { tenant } = principal;
    const asked = c.req.param("namespace");
    if (asked !== undefined && names.namespaceMeantBy(asked) !== tenant.namespace) {
      throw new Problem("forbidden", coded("other_namespace", { namespace: tenant.namespace }));
    }
    c.set("principal", principal);
    c.set("tenant", tenant);
    if (!provisions && !(await tenants.exists(tenant.namespace)))
      throw new Problem("not_found", coded("namespace_not_made", { namespace: tenant.namespace }));
    await tenants.ensure(tenant);
    await next();
  };
}

/** What the path's `:name` names, in the caller's namespace. */
export function keyOf(c: Context<ApiEnv>): ObjectKey {
  return { namespace: c.var.tenant.namespace, name: c.req.param("name") ?? "" };
}

export async function readJson(request: Request, limit: SizeLimit): Promise<unknown> {
  const body = await readBody(request, limit);
  await letCallsPass();
  return parseBody(new TextDecoder().decode(body), say("subject_body"));
}

/** An empty body reads as `{}`. */
export async function readOptionalJson(request: Request, limit: SizeLimit): Promise<unknown> {
  return parseBody(new TextDecoder().decode(await readBody(request, limit)) || "{}", say("subject_body"));
}

export function zipLimit({ archiveLimits }: Services["policy"]): SizeLimit {
  return { bytes: archiveLimits.zippedBytes, setting: "SLESS_MAX_ARCHIVE_MB" };
}

export function parseBody(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the text, which may be a secret.
    throw new Problem("bad_request", coded("not_json", { subject }));
  }
}
