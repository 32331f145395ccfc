import { METHODS } from "node:http";
import type { Context } from "hono";
import { z } from "zod";
import { anyBytes, json, jsonBody, Router, route, zipFile } from "#api/openapi.ts";
import { authenticated, keyOf, parseBody } from "#api/requests.ts";
import { rollbackBody, versionAskedIn } from "#api/rollback.ts";
import type { Services } from "#api/services.ts";
import { functionName } from "#functions/spec.ts";
import { isSpecializePath, normalisePath } from "#gateway/path.ts";
import { headersForTestInvoke } from "#gateway/steps/request-headers.ts";
import { readBody } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { bodyOf, jsonOrForm } from "./body.ts";
import { functionDetail } from "./function-queries.ts";
import { functionView } from "./function-view.ts";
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

const testInvokeRequest = { query: testInvokeQuery, body: anyBytes };

const showQuery = z.object({
  code: z.stringbool().prefault("true").describe("With `false`, its code and variables are left out."),
});

const cloneRequest = z.strictObject({ name: functionName });

const view = json(functionView);
const zip = { description: "Success.", content: { "application/zip": { schema: zipFile } } };

export function functionOperations(services: Services) {
  const { queries, commands, policy, testInvocation } = services;
  const read = <T>(c: Context, schema: z.ZodType<T>): Promise<T> => bodyOf(schema, c.req.raw, policy);
  return new Router([authenticated(services)])
    .add(
      route("GET /functions", { 200: json(z.array(functionView)) }),
      "Lists the tenant's functions, whichever tool made them.",
      async (c) => c.json(await queries.list(c.var.tenant.namespace)),
    )
    .add(
      route("POST /functions", { 201: view }, jsonOrForm(createRequest)),
      `Creates a function. ${WHEN} 409 if it exists, 422 if it does not load, 429 past the function limit.`,
      async (c) => c.json(await commands.create(c.var.tenant.namespace, await read(c, createRequest)), 201),
    )
    .add(
      route(
        "GET /functions/{name}",
        { 200: json(z.union([functionDetail, functionView])) },
        { query: showQuery },
      ),
      "Shows a function, with its code.",
      async (c) => {
        if (c.req.valid("query").code) return c.json(await queries.show(keyOf(c)));
        return c.json(queries.viewOf(await queries.require(keyOf(c))));
      },
    )
    .add(
      route("PATCH /functions/{name}", { 200: view }, jsonBody(settingsRequest)),
      "Changes the settings that are named, and leaves the rest.",
      async (c) => c.json(await commands.changeSettings(keyOf(c), await read(c, settingsRequest))),
    )
    .add(
      route("DELETE /functions/{name}", { 200: json(z.object({ deleted: z.string() })) }),
      "Deletes a function with its triggers, packages and history, and the platform's Environment if that is now unused.",
      async (c) => {
        await commands.remove(keyOf(c));
        return c.json({ deleted: keyOf(c).name });
      },
    )
    .add(
      route("PUT /functions/{name}/code", { 200: view }, jsonOrForm(codeRequest)),
      `Replaces the handler's file, or all the code. ${WHEN} A failure leaves the previous version serving.`,
      async (c) => c.json(await commands.replaceCode(keyOf(c), await read(c, codeRequest))),
    )
    .add(
      route("GET /functions/{name}/files", { 200: json(sources) }),
      "The files that were submitted last, with their text.",
      async (c) => c.json(await queries.sources(keyOf(c))),
    )
    .add(
      route("PATCH /functions/{name}/code", { 200: view }, jsonBody(editRequest)),
      `Changes the files that are named, and keeps the rest. ${WHEN}`,
      async (c) => {
        const edit = await read(c, editRequest);
        return c.json(await commands.replaceCode(keyOf(c), { edit, settings: edit.settings }));
      },
    )
    .add(
      route("POST /functions/{name}/invoke", { 200: json(testInvokeResult) }, testInvokeRequest),
      "Sends the body to the function, with or without a route. If it cannot answer, this is a 5xx whose `error` says why.",
      async (c) => {
        const [request, query] = [c.req.raw, c.req.valid("query")];
        const url = new URL(`http://function${query.path}`);
        const { raw } = normalisePath(url.pathname);
        if (isSpecializePath(raw)) throw new Problem("bad_request", "path: is reserved for Fission");
        const more = validated(
          z.object({ headers: headerSet }),
          { headers: parseBody(query.headers || "{}", "headers:") },
          "bad_request",
        );
        const body = await readBody(request, testInvocation.bodyLimit);
        const result = await testInvoke(testInvocation, keyOf(c), {
          method: query.method,
          path: raw + url.search,
          headers: headersForTestInvoke(request.headers.get("content-type"), more.headers, c.var.requestId),
          body: body.length > 0 && !["GET", "HEAD"].includes(query.method) ? body : undefined,
          signal: request.signal,
          trigger: { type: "console" },
        });
        return c.json(result, (result.code ? new Problem(result.code, "").status : 200) as 200);
      },
    )
    .add(
      route("POST /functions/{name}/rollback", { 200: view }, rollbackBody),
      "Makes `version` serve, with its variables. With no body it is the previous one, and doing that again goes forward.",
      async (c) => c.json(await commands.rollBack(keyOf(c), await versionAskedIn(c.req.raw))),
    )
    .add(
      route("POST /functions/{name}/clone", { 201: view }, jsonBody(cloneRequest)),
      "Copies a function under a new name, at `/<name>` or `/<name>/*` and without its schedule.",
      async (c) => c.json(await commands.clone(keyOf(c), (await read(c, cloneRequest)).name), 201),
    )
    .add(
      route("GET /functions/{name}/export", { 200: zip }),
      "A zip with the source, and a Terraform configuration that imports the function.",
      async (c) => {
        const disposition = `attachment; filename="${keyOf(c).name}.zip"`;
        const headers = { "content-type": "application/zip", "content-disposition": disposition };
        return new Response((await commands.export(keyOf(c))) as Uint8Array<ArrayBuffer>, { headers });
      },
    );
}
