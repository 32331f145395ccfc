// The console API takes a body as JSON, whatever its content type, or as a multipart form.

import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { type FormValue, isForm, readForm, textOf } from "#api/forms.ts";
import { zipFile } from "#api/openapi.ts";
import { readJson, zipLimit } from "#api/requests.ts";
import { openUserZip } from "#bundle/index.ts";
import { settings } from "#functions/settings.ts";
import { describeLimit, MB } from "#support/bodies.ts";
import { parseJson } from "#support/json.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { letCallsPass } from "#support/time-slices.ts";
import { validated } from "#support/validation.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import { UploadedArchive } from "./requests.ts";

/** An archive can come only in a form, whose other fields are text or JSON. */
export function jsonOrForm({
  shape: { archive: _, ...fields },
}: z.ZodObject): Pick<NonNullable<RouteConfig["request"]>, "body"> {
  const schema = z.strictObject(fields);
  const form = { schema: schema.extend({ archive: zipFile.optional() }) };
  return {
    body: { required: true, content: { "application/json": { schema }, "multipart/form-data": form } },
  };
}

export async function bodyOf<T>(schema: z.ZodType<T>, request: Request, policy: TenantPolicy): Promise<T> {
  const limit = { bytes: policy.maxInlineBytes, setting: "SLESS_MAX_INLINE_MB" };
  // Escapes make JSON longer than the code in it.
  const body = isForm(request)
    ? await formOf(request, policy)
    : await readJson(request, { ...limit, slack: 2 * limit.bytes });

  const { code, files } = Object(body);
  if ([code, ...Object.values(Object(files))].reduce((sum, it) => sum + inlineBytesOf(it), 0) > limit.bytes) {
    throw new Problem(
      "too_large",
      aboutField(files ? "files" : "code", say("inline_code_too_large", { limit: describeLimit(limit) })),
    );
  }
  // Thousands of files take a while to parse, and again to validate.
  await letCallsPass();
  const valid = validated(schema, body, "bad_request");
  await letCallsPass();
  return valid;
}

/** A file is given as its text or, in an edit, as an object that may hold its content. */
function inlineBytesOf(file: unknown): number {
  const { text, base64 } = typeof file === "string" ? { text: file, base64: undefined } : Object(file);
  if (typeof text === "string") return Buffer.byteLength(text);
  return typeof base64 === "string" ? Buffer.byteLength(base64, "base64") : 0;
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

async function formOf(request: Request, policy: TenantPolicy): Promise<unknown> {
  const form = await readForm(request, { ...zipLimit(policy), slack: MB });
  const fieldOf = async (name: string, value: FormValue): Promise<unknown> => {
    if (name === "archive" && typeof value !== "string") {
      const { bundle, leftOut } = await openUserZip(value, { limits: policy.archiveLimits });
      return new UploadedArchive(bundle, leftOut);
    }
    const text = textOf(value);
    // A form's encoding turns each line break into CRLF, which a shell would take for part of the command.
    if (name === "build_command" || name === "start_command") return text.replaceAll("\r\n", "\n");
    const json = TEXT_FIELDS.includes(name) ? undefined : parseJson(text);
    return json === undefined ? text : json;
  };
  return Object.fromEntries(
    await Array.fromAsync(new Map(form), async ([name, value]) => [name, await fieldOf(name, value)]),
  );
}
