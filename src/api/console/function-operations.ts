import { METHODS } from "node:http";
import { z } from "zod";
import { parseBody } from "#api/requests.ts";
import { functionName } from "#functions/spec.ts";
import { headersForTestInvoke } from "#gateway/headers.ts";
import { isSpecializePath, normalisePath } from "#gateway/path.ts";
import { readBody } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { functionDetail } from "./function-queries.ts";
import { functionView } from "./function-view.ts";
import { type Operation, operation } from "./operation.ts";
import { codeRequest, createRequest, editRequest, settingsRequest } from "./requests.ts";
import { sources } from "./sources.ts";
import { testInvoke, testInvokeResult } from "./test-invoke.ts";

const WHEN =
  "It answers once the new code does or, where a build is needed, at once with the status `building`.";

const headerSet = z.record(
  z.string().regex(/^[\w-]+$/, "is not a header's name"),
  z.string().regex(/^[\t -~]*$/, "must be printable ASCII"),
);

const testInvokeQuery = z.object({
  method: z
    .enum(
      METHODS.filter((method) => method !== "CONNECT"),
      "must be an HTTP method other than CONNECT",
    )
    .default("POST"),
  path: z.string().startsWith("/").default("/").describe("The path that the function sees, with any query."),
  headers: z.string().optional().describe("More headers, as a JSON object."),
});

export const functionOperations: Operation[] = [
  operation({
    method: "GET",
    path: "/functions",
    summary: "Lists the tenant's functions, whichever tool made them.",
    result: z.array(functionView),
    handle: ({ tenant }, { queries }) => queries.list(tenant.namespace),
  }),
  operation({
    method: "POST",
    path: "/functions",
    summary: `Creates a function. ${WHEN} 409 if it exists, 422 if it does not load, 429 past the function limit.`,
    body: createRequest,
    result: functionView,
    status: 201,
    handle: ({ tenant, body }, { commands }) => commands.create(tenant.namespace, body),
  }),
  operation({
    method: "GET",
    path: "/functions/{name}",
    summary: "Shows a function, with its code.",
    query: z.object({
      code: z.stringbool().default(true).describe("With `false`, its code and variables are left out."),
    }),
    result: z.union([functionDetail, functionView]),
    handle: async ({ key, query }, { queries }) =>
      query.code ? queries.show(key) : queries.viewOf(await queries.require(key)),
  }),
  operation({
    method: "PATCH",
    path: "/functions/{name}",
    summary: "Changes the settings that are named, and leaves the rest.",
    body: settingsRequest,
    result: functionView,
    handle: ({ key, body }, { commands }) => commands.changeSettings(key, body),
  }),
  operation({
    method: "DELETE",
    path: "/functions/{name}",
    summary:
      "Deletes a function with its triggers, packages and history, and the platform's Environment if that is now unused.",
    result: z.object({ deleted: z.string() }),
    async handle({ key }, { commands }) {
      await commands.remove(key);
      return { deleted: key.name };
    },
  }),
  operation({
    method: "PUT",
    path: "/functions/{name}/code",
    summary: `Replaces the handler's file, or all the code. ${WHEN} A failure leaves the previous version serving.`,
    body: codeRequest,
    result: functionView,
    handle: ({ key, body }, { commands }) => commands.replaceCode(key, body),
  }),
  operation({
    method: "GET",
    path: "/functions/{name}/files",
    summary: "The files that were submitted last, with their text.",
    result: sources,
    handle: ({ key }, { queries }) => queries.sources(key),
  }),
  operation({
    method: "PATCH",
    path: "/functions/{name}/code",
    summary: `Changes the files that are named, and keeps the rest. ${WHEN}`,
    body: editRequest,
    result: functionView,
    handle: ({ key, body }, { commands }) =>
      commands.replaceCode(key, { edit: body, settings: body.settings }),
  }),
  operation({
    method: "POST",
    path: "/functions/{name}/invoke",
    summary:
      "Sends the body to the function, with or without a route. If it cannot answer, this is a 5xx whose `error` says why.",
    body: "*/*",
    query: testInvokeQuery,
    result: testInvokeResult,
    async handle({ key, query, request, requestId }, { testInvocation }) {
      const url = new URL(`http://function${query.path}`);
      const { raw } = normalisePath(url.pathname);
      if (isSpecializePath(raw)) throw new Problem("bad_request", "path: is reserved for Fission");
      const more = validated(
        z.object({ headers: headerSet }),
        { headers: parseBody(query.headers || "{}", "headers:") },
        "bad_request",
      );
      const body = await readBody(request, testInvocation.bodyLimit);
      const result = await testInvoke(testInvocation, key, {
        method: query.method,
        path: raw + url.search,
        headers: headersForTestInvoke(request.headers.get("content-type"), more.headers, requestId),
        body: body.length > 0 && !["GET", "HEAD"].includes(query.method) ? body : undefined,
        signal: request.signal,
        trigger: { type: "console" },
      });
      return Response.json(result, { status: result.code ? new Problem(result.code, "").status : 200 });
    },
  }),
  operation({
    method: "POST",
    path: "/functions/{name}/rollback",
    summary:
      "Goes back to the previous code and variables, secret ones included. Doing it again goes forward.",
    result: functionView,
    handle: ({ key }, { commands }) => commands.rollBack(key),
  }),
  operation({
    method: "POST",
    path: "/functions/{name}/clone",
    summary: "Copies a function under a new name, at `/<name>` or `/<name>/*` and without its schedule.",
    body: z.strictObject({ name: functionName }),
    result: functionView,
    status: 201,
    handle: ({ key, body }, { commands }) => commands.clone(key, body.name),
  }),
  operation({
    method: "GET",
    path: "/functions/{name}/export",
    summary: "A zip with the source, and a Terraform configuration that imports the function.",
    result: "application/zip",
    async handle({ key }, { commands }) {
      const zip = await commands.export(key);
      return new Response(zip, {
        headers: {
          "content-type": "application/zip",
          "content-disposition": `attachment; filename="${key.name}.zip"`,
        },
      });
    },
  }),
];
