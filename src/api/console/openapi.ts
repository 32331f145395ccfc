import { z } from "zod";
import type { Operation } from "./operation.ts";

const error = z.object({
  error: z.string().describe("What went wrong, and how to mend it."),
  code: z.string().describe("Stable."),
});

function jsonSchemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function contentOf(schema: z.ZodType | string, io: "input" | "output"): object {
  if (typeof schema === "string")
    return { [schema]: { schema: { type: "string", contentMediaType: schema } } };
  const { properties: { archive, ...properties } = {}, ...rest } = jsonSchemaOf(schema, io);
  if (!archive) return { "application/json": { schema: jsonSchemaOf(schema, io) } };
  // An archive can come only in a form, whose other fields are text or JSON.
  const zip = { type: "string", contentMediaType: "application/zip" };
  return {
    "application/json": { schema: { ...rest, properties } },
    "multipart/form-data": { schema: { ...rest, properties: { ...properties, archive: zip } } },
  };
}

function describe({ path, summary, body, query, result, status = 200 }: Operation): object {
  const inQuery = Object.entries((query && jsonSchemaOf(query, "input").properties) ?? {});
  const inPath = path.includes("{name}")
    ? [{ name: "name", in: "path", required: true, schema: { type: "string" } }]
    : [];
  return {
    summary,
    parameters: [...inPath, ...inQuery.map(([name, schema]) => ({ name, in: "query", schema }))],
    requestBody: body && { required: typeof body !== "string", content: contentOf(body, "input") },
    responses: {
      [status]: { description: "Success.", content: contentOf(result, "output") },
      default: { description: "Failure.", content: contentOf(error, "output") },
    },
  };
}

export function openApiDocument(
  operations: readonly Operation[],
  { url, version }: { url: string; version: string },
): object {
  const paths = [...Map.groupBy(operations, ({ path }) => path)].map(([path, group]) => [
    path,
    Object.fromEntries(group.map((operation) => [operation.method.toLowerCase(), describe(operation)])),
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "sless console API", version },
    servers: [{ url }],
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer", bearerFormat: "JWT" } } },
    paths: Object.fromEntries(paths),
  };
}
