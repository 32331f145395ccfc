import type { Context } from "hono";
import { z } from "zod";
import { authorOf, changedFields } from "#api/audit.ts";
import { anyBytes, json, jsonBody, Router, route, zipFile } from "#api/openapi.ts";
import { changes, checkCallees, needs } from "#api/permissions.ts";
import { authenticated, keyOf } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { reaches, requireFunction } from "#auth/principal.ts";
import type { ObjectKey } from "#store/store.ts";
import { downloadOf } from "#support/bodies.ts";
import { pickBy, withoutNullish } from "#support/records.ts";
import { bodyOf, jsonOrForm } from "./body.ts";
import { functionDetail } from "./function-queries.ts";
import { functionView } from "./function-view.ts";
import {
  cloneRequest,
  codeRequest,
  createRequest,
  editRequest,
  type SettingsRequest,
  settingsRequest,
} from "./requests.ts";
import { sources } from "./sources.ts";

const ANSWER_DESCRIPTION =
  "Responds once the new code is serving, or immediately with the status `building` if it needs a build.";

const showQuery = z.object({
  code: z.stringbool().prefault("true").describe("With `false`, its code and variables are left out."),
});

const filesQuery = z.object({
  texts: z.stringbool().prefault("true").describe("With `false`, every `text` is null."),
});

const fileQuery = z.object({
  path: z.string(),
  sha256: z.string().optional().describe("As it was listed. If the file has changed since, it is a 409."),
});

const discardQuery = z.object({
  revision: z
    .string()
    .optional()
    .describe("Of the code to discard. If other code has come since, it is a 409."),
});

const view = json(functionView);
const zip = { description: "Success.", content: { "application/zip": { schema: zipFile } } };

export function functionOperations(services: Services) {
  const { queries, commands, policy } = services;
  const read = <T>(c: Context, schema: z.ZodType<T>): Promise<T> => bodyOf(schema, c.req.raw, policy);

  /** Checks what the caller asks for, and names it for the audit trail. */
  async function admit(
    c: Context<ApiEnv>,
    key: ObjectKey,
    settings: SettingsRequest = {},
    more: string[] = [],
  ): Promise<void> {
    requireFunction(c.var.principal, key.name);
    await checkCallees(c, services, key, settings);
    c.set("audit", { target: key.name, changes: [...more, ...(await changedBy(key, settings))] });
  }

  /** A secret counts as changed whenever it is sent, since a comparison would let its value be guessed. */
  async function changedBy(key: ObjectKey, settings: SettingsRequest): Promise<string[]> {
    const fn = Object.keys(settings).length > 0 ? await queries.find(key) : undefined;
    if (!fn?.live?.version || fn.live.isPlain) return changedFields({}, settings);
    const env = settings.env && (await services.functions.describe(key))?.env;
    const present = { ...queries.viewOf(fn), env, secret_env: {}, build_env_vars: {} };
    return changedFields(
      pickBy<unknown>(present, (_, field) => field in settings),
      settings,
    );
  }

  return new Router([authenticated(services)])
    .add(
      route("GET /functions", { 200: json(z.array(functionView)) }),
      needs("read", "some"),
      "Lists the tenant's functions, whichever tool made them.",
      async (c) =>
        c.json(
          (await queries.list(c.var.tenant.namespace)).filter(({ name }) => reaches(c.var.principal, name)),
        ),
    )
    .add(
      route("POST /functions", { 201: view }, jsonOrForm(createRequest)),
      changes("some", "function.create"),
      `Creates a function. ${ANSWER_DESCRIPTION} Fails with 409 if the name is taken, 422 if the code does not load, and 429 at the function limit.`,
      async (c) => {
        const { namespace } = c.var.tenant;
        const request = await read(c, createRequest);
        const { name, code, files, archive, ...settings } = request;
        await admit(c, { namespace, name }, settings, ["code"]);
        return c.json(await commands.create(namespace, request, authorOf(c)), 201);
      },
    )
    .add(
      route(
        "GET /functions/{name}",
        { 200: json(z.union([functionDetail, functionView])) },
        { query: showQuery },
      ),
      needs("read", "function"),
      "Shows a function, with its code unless `code` is false.",
      async (c) => {
        if (c.req.valid("query").code) return c.json(await queries.show(keyOf(c)));
        return c.json(queries.viewOf(await queries.require(keyOf(c))));
      },
    )
    .add(
      route("PATCH /functions/{name}", { 200: view }, jsonBody(settingsRequest)),
      changes("function", "function.update"),
      "Changes the settings that are named, and leaves the rest.",
      async (c) => {
        const settings = await read(c, settingsRequest);
        await admit(c, keyOf(c), settings);
        return c.json(await commands.changeSettings(keyOf(c), settings, authorOf(c)));
      },
    )
    .add(
      route("DELETE /functions/{name}", { 200: json(z.object({ deleted: z.string() })) }),
      changes("function", "function.delete"),
      "Deletes a function with its triggers, packages and history, and the platform's Environment if that is now unused.",
      async (c) => {
        await commands.remove(keyOf(c));
        return c.json({ deleted: keyOf(c).name });
      },
    )
    .add(
      route("PUT /functions/{name}/code", { 200: view }, jsonOrForm(codeRequest)),
      changes("function", "function.update"),
      `Replaces the handler's file (\`code\`), or all the code (\`files\` or a zip). ${ANSWER_DESCRIPTION} A failure leaves the previous version serving.`,
      async (c) => {
        const request = await read(c, codeRequest);
        await admit(c, keyOf(c), request.settings, ["code"]);
        return c.json(await commands.replaceCode(keyOf(c), request, authorOf(c)));
      },
    )
    .add(
      route("GET /functions/{name}/files", { 200: json(sources) }, { query: filesQuery }),
      needs("read", "function"),
      "Lists the files that were submitted last, with their text unless `texts` is false.",
      async (c) => c.json(await queries.sources(keyOf(c), { hasTexts: c.req.valid("query").texts })),
    )
    .add(
      route(
        "GET /functions/{name}/file",
        { 200: { description: "Success.", ...anyBytes } },
        { query: fileQuery },
      ),
      needs("read", "function"),
      "Returns the content of one of the files that were submitted last.",
      async (c) => {
        const headers = { "content-type": "application/octet-stream", "content-disposition": "attachment" };
        return new Response(downloadOf(await queries.file(keyOf(c), c.req.valid("query"))), { headers });
      },
    )
    .add(
      route("PATCH /functions/{name}/code", { 200: view }, jsonBody(editRequest)),
      changes("function", "function.update"),
      `Changes the files that are named, and keeps the rest. ${ANSWER_DESCRIPTION}`,
      async (c) => {
        const edit = await read(c, editRequest);
        await admit(c, keyOf(c), edit.settings, ["code"]);
        const { files, revision, ...options } = edit;
        return c.json(await commands.replaceCode(keyOf(c), { edit, ...options }, authorOf(c)));
      },
    )
    .add(
      route("DELETE /functions/{name}/failed-deploy", { 200: view }, { query: discardQuery }),
      changes("function", "function.discard"),
      "Discards the code and settings of a failed deploy. The serving version is not affected. Fails with 409 if no version is serving.",
      async (c) =>
        c.json(await commands.discardFailedDeploy(keyOf(c), c.req.valid("query").revision, authorOf(c))),
    )
    .add(
      route("POST /functions/{name}/clone", { 201: view }, jsonBody(cloneRequest)),
      changes("function", "function.create"),
      "Copies a function under a new name, with a route of its own and without its schedule.",
      async (c) => {
        const request = await read(c, cloneRequest);
        const { name } = request;
        const { can_invoke, on_failure } = queries.viewOf(await queries.require(keyOf(c)));
        await admit(c, { ...keyOf(c), name }, withoutNullish({ can_invoke, on_failure }), [
          `copy of ${keyOf(c).name}`,
        ]);
        return c.json(await commands.clone(keyOf(c), request, authorOf(c)), 201);
      },
    )
    .add(
      route("GET /functions/{name}/export", { 200: zip }),
      needs("read", "function"),
      "Returns a zip with the source, and a Terraform configuration that imports the function.",
      async (c) => {
        const disposition = `attachment; filename="${keyOf(c).name}.zip"`;
        const headers = { "content-type": "application/zip", "content-disposition": disposition };
        return new Response(downloadOf(await commands.export(keyOf(c))), { headers });
      },
    );
}
