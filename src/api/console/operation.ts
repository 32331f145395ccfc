// A route of the console API as data, from which both its handler and its documentation are made.

import type { Context } from "hono";
import type { z } from "zod";
import { parseBody, readForm } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import type { Tenant } from "#auth/tenant.ts";
import { readUserZip } from "#bundle/index.ts";
import { settings } from "#functions/settings.ts";
import type { ObjectKey } from "#store/store.ts";
import { describeLimit, MB, readBody } from "#support/bodies.ts";
import { parseJson } from "#support/json.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import { UploadedArchive } from "./requests.ts";

export interface Input<Body, Query> {
  tenant: Tenant;
  /** The function that the path names. */
  key: ObjectKey;
  body: Body;
  query: Query;
  request: Request;
  requestId: string;
}

export interface Operation<Body = unknown, Query = unknown, Result = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Below `/console/api`, with `{name}` for a function's name. */
  path: string;
  summary: string;
  /** A string is the media type of a body that the operation reads for itself. */
  body?: z.ZodType<Body> | string;
  query?: z.ZodType<Query>;
  /** A string is the media type of a `Response` that the operation makes for itself. */
  result: z.ZodType<Result> | string;
  status?: 200 | 201;
  handle(input: Input<Body, Query>, services: Services): Result | Response | Promise<Result | Response>;
}

/** Checks an operation against its own schemas, and then forgets their types so that all fit in one table. */
export function operation<Body, Query, Result>(definition: Operation<Body, Query, Result>): Operation {
  return definition as Operation;
}

export async function perform(
  operation: Operation,
  c: Context<ApiEnv>,
  services: Services,
): Promise<Response> {
  const { tenant, requestId } = c.var;
  const request = c.req.raw;
  const query = operation.query && validated(operation.query, c.req.query(), "bad_request");
  const schema = typeof operation.body === "string" ? undefined : operation.body;
  const body = schema && validated(schema, await bodyOf(request, services.policy), "bad_request");
  const key = { namespace: tenant.namespace, name: c.req.param("name") ?? "" };
  const result = await operation.handle({ tenant, key, body, query, request, requestId }, services);
  return result instanceof Response ? result : Response.json(result, { status: operation.status ?? 200 });
}

async function bodyOf(request: Request, policy: TenantPolicy): Promise<unknown> {
  const limit = { bytes: policy.maxInlineBytes, setting: "SLESS_MAX_INLINE_MB" };
  const isForm = request.headers.get("content-type")?.startsWith("multipart/form-data");
  // Escapes make JSON longer than the code in it.
  const body = isForm
    ? await formOf(request, policy)
    : parseBody(
        new TextDecoder().decode(await readBody(request, { ...limit, slack: 2 * limit.bytes })),
        "The body",
      );

  const { code, files } = Object(body);
  const inline = [code, ...Object.values(Object(files))].filter((text) => typeof text === "string");
  if (Buffer.byteLength(inline.join("")) > limit.bytes) {
    throw new Problem(
      "too_large",
      `${files ? "files" : "code"}: is past ${describeLimit(limit)}. Send an archive instead.`,
    );
  }
  return body;
}

/** In a form these stay text, however much they look like JSON. */
const TEXT_FIELDS = [
  "name",
  "language",
  "environment",
  "code",
  "ttl",
  ...Object.values(settings).flatMap(({ name, type }) => (type === "text" ? name : [])),
];

async function formOf(request: Request, { archiveLimits: limits }: TenantPolicy): Promise<unknown> {
  const form = await readForm(request, {
    bytes: limits.zippedBytes,
    setting: "SLESS_MAX_ARCHIVE_MB",
    slack: MB,
  });
  const fieldOf = async (name: string, value: string | Blob): Promise<unknown> => {
    if (name === "archive" && typeof value !== "string")
      return new UploadedArchive(await readUserZip(await value.bytes(), { limits }));
    const text = typeof value === "string" ? value : await value.text();
    // A form's encoding turns each line break into CRLF, which a shell would take for part of the command.
    if (name === "build_command") return text.replaceAll("\r\n", "\n");
    const json = TEXT_FIELDS.includes(name) ? undefined : parseJson(text);
    return json === undefined ? text : json;
  };
  const fields = new Map<string, string | Blob>();
  form.forEach((value, name) => void fields.set(name, value));
  return Object.fromEntries(
    await Array.fromAsync(fields, async ([name, value]) => [name, await fieldOf(name, value)]),
  );
}
