import type { Context, MiddlewareHandler } from "hono";
import { z } from "zod";
import { invocationPageOf, pageQuery } from "#api/console/history-operations.ts";
import { invocationPage } from "#api/console/results.ts";
import { json, Router, route, zipFile } from "#api/openapi.ts";
import { authenticated, isForm, keyOf, parseBody, readForm, readJson, zipLimit } from "#api/requests.ts";
import { rollbackBody, versionAskedIn } from "#api/rollback.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { type Bundle, readUserZip, readZip } from "#bundle/index.ts";
import type { ObjectKey } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import { MB, readBody } from "#support/bodies.ts";
import { isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import { jobView, triggerView, workloadView } from "./protocol.ts";
import { queueRoutes } from "./queue-routes.ts";
import type { ResourceMapping, View } from "./resource-mapping.ts";
import { resourceMappings } from "./resource-mappings.ts";
import type { WriteRequest } from "./resource-service.ts";

const LONGEST_WAIT_SEC = 30;

const showQuery = z.object({ wait: z.coerce.number().min(0).max(LONGEST_WAIT_SEC).default(0) });

const listQuery = z.object({
  all: z.stringbool().prefault("false").describe("Adds other doors' functions."),
});
const removed = { 202: { description: "It is still being removed." }, 204: { description: "It is gone." } };

const views: Record<string, z.ZodType<View>> = { triggers: triggerView, jobs: jobView };

export function v1Routes(services: Services): Router {
  const router = new Router([authenticated(services)]);
  router.serveDocument(`${services.publicUrl}/v1`, { title: "sless API", version: services.version });
  for (const [segment, mapping] of Object.entries(resourceMappings))
    router.route(`/namespaces/:namespace/${segment}`, resourceRoutes(services, mapping, segment));
  router.route("/namespaces/:namespace/queues", queueRoutes(services));
  return router.add(
    route("POST /namespaces/{namespace}/ensure", { 200: json(z.object({ namespace: z.string() })) }),
    "Creates the namespace if it is missing.",
    (c) => c.json({ namespace: c.var.tenant.namespace }),
  );
}

function resourceRoutes(services: Services, mapping: ResourceMapping, segment: string): Router {
  const { resources, policy, history, signal } = services;
  const view = views[segment] ?? (workloadView as z.ZodType<View>);
  const shown = { 200: json(view) };
  const form = { schema: z.object({ spec: mapping.request, archive: zipFile }).partial() };
  const written = {
    query: z.object({ verbatim: z.string().optional().describe("With `true`, the zip is taken as it is.") }),
    body: { required: true, content: { ...json(mapping.request).content, "multipart/form-data": form } },
  };

  function existingKeyOf(c: Context<ApiEnv>): ObjectKey {
    const key = keyOf(c);
    // Kubernetes would take what follows an escaped slash for a subresource.
    if (!isDnsLabel(key.name)) throw notFound(mapping.kind, key);
    return key;
  }

  async function save(c: Context<ApiEnv>, write: WriteRequest, isNew = false): Promise<View> {
    const warnings = write.code ? await services.review.check(c.var.tenant, write.code) : [];
    const view = isNew
      ? await resources.create(mapping, c.var.tenant.namespace, write)
      : await resources.update(mapping, existingKeyOf(c), write);
    return warnings.length > 0 ? { ...view, warnings: [...warnings, ...(view.warnings ?? [])] } : view;
  }

  const router = new Router();
  router.use(authenticated(services, { provisions: false }));
  router
    .add(
      route("GET /", { 200: json(z.array(view)) }, { query: listQuery }),
      `Lists the ${segment}.`,
      async (c) => c.json(await resources.list(mapping, c.var.tenant.namespace, c.req.valid("query").all)),
    )
    .add(route("POST /", { 201: json(view) }, written), "Creates one. `name` is required.", async (c) =>
      c.json(await save(c, await writeRequestOf(c.req.raw, policy), true), 201),
    )
    .add(
      route("GET /{name}", shown, { query: showQuery }),
      "Shows one. It waits up to `wait` seconds for it to settle.",
      async (c) => {
        const wait = { ms: c.req.valid("query").wait * 1000, signal: c.req.raw.signal };
        return c.json(await resources.show(mapping, existingKeyOf(c), wait.ms ? wait : undefined));
      },
    )
    .add(route("DELETE /{name}", removed), "Deletes one.", async (c) => {
      const wait = { ms: LONGEST_WAIT_SEC * 1000, signal: c.req.raw.signal };
      return c.body(null, (await resources.remove(mapping, existingKeyOf(c), wait)) ? 204 : 202);
    });
  for (const method of ["PUT", "PATCH"] as const)
    router.add(
      route(`${method} /{name}`, shown, written),
      "Changes the fields that are named. Null unsets one.",
      async (c) => c.json(await save(c, await writeRequestOf(c.req.raw, policy))),
    );
  if (segment === "triggers") return router;
  if (segment !== "jobs")
    router.add(
      route("POST /{name}/rollback", shown, rollbackBody),
      "Goes back to `version`, or else to the previous one.",
      async (c) => {
        const number = await versionAskedIn(c.req.raw);
        return c.json(await resources.rollBack(mapping, existingKeyOf(c), { number, signal }));
      },
    );

  // A missing object is reported before a bad query or body.
  const exists: MiddlewareHandler<ApiEnv> = (c, next) =>
    resources.show(mapping, existingKeyOf(c)).then(() => next());
  router.post("/:name/upload", exists).get("/:name/invocations", exists);
  const content = {
    "application/zip": { schema: zipFile },
    "multipart/form-data": { schema: z.object({ archive: zipFile }) },
  };
  return router
    .add(
      route("POST /{name}/upload", shown, { body: { required: true, content } }),
      "Replaces the code.",
      async (c) => c.json(await save(c, { fields: {}, code: await uploadOf(c.req.raw, policy) })),
    )
    .add(
      route("GET /{name}/invocations", { 200: json(invocationPage) }, { query: pageQuery }),
      "Its calls, newest first. Pass `next` as `cursor` for older ones.",
      async (c) =>
        c.json(invocationPageOf(await history.invocations(existingKeyOf(c), c.req.valid("query")))),
    );
}

/**
 * JSON, or a form with that JSON as `spec` and a zip as `archive`. With `?verbatim=true` the client has chosen
 * the files itself, so none is left out and no lone folder is unwrapped.
 */
async function writeRequestOf(request: Request, policy: TenantPolicy): Promise<WriteRequest> {
  if (!isForm(request)) return { fields: await readJson(request, { bytes: MB + 2 * policy.maxEnvBytes }) };
  const form = await readForm(request, { ...zipLimit(policy), slack: MB });
  const [spec, archive] = [form.get("spec") ?? "{}", form.get("archive")];
  if (typeof archive === "string") throw new Problem("bad_request", "archive: must be sent as a file");
  const isVerbatim = new URL(request.url).searchParams.get("verbatim") === "true";
  const limits = policy.archiveLimits;
  const read = (zip: Uint8Array): Promise<Bundle> =>
    isVerbatim ? readZip(zip, limits) : readUserZip(zip, { limits });
  const zip = await archive?.bytes();
  return {
    fields: parseBody(typeof spec === "string" ? spec : await spec.text(), "The part `spec`"),
    code: zip && (await read(zip)),
    zip: isVerbatim ? zip : undefined,
  };
}

/** The body itself, or a form's one file under any name. */
async function uploadOf(request: Request, policy: TenantPolicy): Promise<Bundle> {
  const options = { limits: policy.archiveLimits };
  if (!isForm(request)) return readUserZip(await readBody(request, zipLimit(policy)), options);
  const files: Blob[] = [];
  (await readForm(request, { ...zipLimit(policy), slack: MB })).forEach(
    (value) => void (typeof value === "string" || files.push(value)),
  );
  const [zip] = files;
  if (!zip || files.length > 1)
    throw new Problem("bad_request", "The form must hold exactly one file: the zip.");
  return readUserZip(await zip.bytes(), options);
}
