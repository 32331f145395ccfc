import type { Context, MiddlewareHandler } from "hono";
import { z } from "zod";
import { authorOf, changedFields } from "#api/audit.ts";
import { invocationPage } from "#api/console/results.ts";
import { fieldOf, isForm, readForm, readUpload, textOf } from "#api/forms.ts";
import { invocationPageOf, invocationQuery, invocationQueryOf } from "#api/history-queries.ts";
import { json, Router, route, zipFile } from "#api/openapi.ts";
import { allow, changes, checkCallees, needs } from "#api/permissions.ts";
import { queueRoutes } from "#api/queues.ts";
import { authenticated, keyOf, parseBody, readJson, zipLimit } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { reaches, requireFunction } from "#auth/principal.ts";
import { type Bundle, readUserZip, readZip } from "#bundle/index.ts";
import type { ObjectKey } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import { MB } from "#support/bodies.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { pickBy } from "#support/records.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import { jobView, triggerView, workloadView } from "./protocol.ts";
import type { ResourceMapping, View } from "./resource-mapping.ts";
import { resourceMappings } from "./resource-mappings.ts";
import type { WriteRequest } from "./resource-service.ts";
import { versionRoutes } from "./version-routes.ts";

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
  router.route(
    "/namespaces/:namespace/queues",
    queueRoutes(services, authenticated(services, { provisions: false })),
  );
  return router.add(
    route("POST /namespaces/{namespace}/ensure", { 200: json(z.object({ namespace: z.string() })) }),
    needs("any", "none"),
    "Creates the namespace if it is missing.",
    (c) => c.json({ namespace: c.var.tenant.namespace }),
  );
}

function resourceRoutes(services: Services, mapping: ResourceMapping, segment: string): Router {
  const { resources, policy, history } = services;
  const view = views[segment] ?? (workloadView as z.ZodType<View>);
  const noun = segment.slice(0, -1);
  const subject = segment in views ? "some" : "function";
  const updating = changes(subject, `${noun}.update`);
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

  /** A trigger or a job is about the function that it names, and not about one of its own name. */
  async function reachable(c: Context<ApiEnv>): Promise<ObjectKey> {
    const key = existingKeyOf(c);
    if (c.var.principal.functions && subject === "some")
      requireFunction(c.var.principal, functionOf(await resources.show(mapping, key)));
    return key;
  }

  /** Refuses a write that is beyond the caller, and resolves to its key. */
  async function admit(c: Context<ApiEnv>, write: WriteRequest, isNew: boolean): Promise<ObjectKey> {
    const fields = Object(write.fields);
    const key = isNew ? { namespace: c.var.tenant.namespace, name: String(fields.name) } : await reachable(c);
    if (isNew || fields.function_ref)
      requireFunction(c.var.principal, subject === "some" ? functionOf({ ...fields, ...key }) : key.name);
    await checkCallees(c, services, key, fields);
    c.set("audit", { target: key.name });
    return key;
  }

  async function save(c: Context<ApiEnv>, write: WriteRequest, isNew = false): Promise<View> {
    const key = await admit(c, write, isNew);
    const warnings = write.code ? await services.review.check(c.var.tenant, write.code) : [];
    const before = isNew ? undefined : await resources.show(mapping, key).catch(ignoring("not_found"));
    const signed = { ...write, author: authorOf(c) };
    const view = await (isNew
      ? resources.create(mapping, key.namespace, signed)
      : resources.update(mapping, key, signed));
    c.set("audit", { target: key.name, changes: changesIn(mapping, before, view) });
    return warnings.length > 0 ? { ...view, warnings: [...warnings, ...(view.warnings ?? [])] } : view;
  }

  const router = new Router();
  router.use(authenticated(services, { provisions: false }));
  router
    .add(
      route("GET /", { 200: json(z.array(view)) }, { query: listQuery }),
      needs("read", "some"),
      "Lists the objects, as an array.",
      async (c) => {
        const all = await resources.list(mapping, c.var.tenant.namespace, c.req.valid("query").all);
        return c.json(all.filter((view) => reaches(c.var.principal, functionOf(view))));
      },
    )
    .add(
      route("POST /", { 201: json(view) }, written),
      changes("some", `${noun}.create`),
      "Creates an object, and responds with 201 before it is deployed. `name` is required.",
      async (c) => c.json(await save(c, await writeRequestOf(c.req.raw, policy), true), 201),
    )
    .add(
      route("GET /{name}", shown, { query: showQuery }),
      needs("read", subject),
      "Shows an object. With `wait`, first waits up to that many seconds (at most 30) for `settled` to be true.",
      async (c) => {
        const wait = { ms: c.req.valid("query").wait * 1000, signal: c.req.raw.signal };
        return c.json(await resources.show(mapping, await reachable(c), wait.ms ? wait : undefined));
      },
    )
    .add(
      route("DELETE /{name}", removed),
      changes(subject, `${noun}.delete`),
      "Deletes an object. Responds with 204 once it is gone, or with 202 after 30 seconds while the operator continues.",
      async (c) => {
        const wait = { ms: LONGEST_WAIT_SEC * 1000, signal: c.req.raw.signal };
        return c.body(null, (await resources.remove(mapping, await reachable(c), wait)) ? 204 : 202);
      },
    );
  for (const method of ["PUT", "PATCH"] as const)
    router.add(
      route(`${method} /{name}`, shown, written),
      updating,
      "Changes the fields that are given, and keeps the rest. `null` unsets a field.",
      async (c) => c.json(await save(c, await writeRequestOf(c.req.raw, policy))),
    );
  if (segment === "triggers") return router;
  if (segment !== "jobs") router.route("/", versionRoutes(services, mapping, existingKeyOf));

  // A missing object is reported before a bad query or body.
  const exists: MiddlewareHandler<ApiEnv> = (c, next) =>
    resources.show(mapping, existingKeyOf(c)).then(() => next());
  router
    .post("/:name/upload", allow(updating), exists)
    .get("/:name/invocations", allow(needs("read", "function")), exists);
  const content = {
    "application/zip": { schema: zipFile },
    "multipart/form-data": { schema: z.object({ archive: zipFile }) },
  };
  return router
    .add(
      route("POST /{name}/upload", shown, { body: { required: true, content } }),
      updating,
      "Replaces the code with a zip, sent as the body or as a form's only file.",
      async (c) => c.json(await save(c, { fields: {}, code: await uploadOf(c.req.raw, policy) })),
    )
    .add(
      route("GET /{name}/invocations", { 200: json(invocationPage) }, { query: invocationQuery }),
      needs("read", "function"),
      "Lists the object's calls, newest first. Pass `next` as `cursor` for older ones.",
      async (c) => {
        const query = invocationQueryOf(c.req.valid("query"));
        return c.json(invocationPageOf(await history.invocations(existingKeyOf(c), query)));
      },
    );
}

function functionOf({ name, function_ref }: { name: string; function_ref?: string | null }): string {
  return function_ref ?? name;
}

/** The fields that a write has changed. Secrets show only by their revision, and code by its hash. */
function changesIn({ readOnly }: ResourceMapping, before: View | undefined, after: View): string[] {
  const fieldsOf = (view: View): object => {
    const { code, secrets_revision, build_env_revision } = Object(view);
    const fields = {
      ...pickBy(Object(view), (_, field) => !readOnly.includes(field)),
      code: code?.hash,
      secret_env_vars: secrets_revision,
      build_env_vars: build_env_revision,
    };
    return pickBy(fields, (value, field) => value !== null && value !== "" && field !== "name");
  };
  return changedFields(before && fieldsOf(before), fieldsOf(after));
}

/**
 * JSON, or a form with that JSON as `spec` and a zip as `archive`. With `?verbatim=true` the client has chosen
 * the files itself, so none is left out and no lone folder is unwrapped.
 */
async function writeRequestOf(request: Request, policy: TenantPolicy): Promise<WriteRequest> {
  if (!isForm(request)) return { fields: await readJson(request, { bytes: MB + 2 * policy.maxEnvBytes }) };
  const form = await readForm(request, { ...zipLimit(policy), slack: MB });
  const [spec, archive] = [fieldOf(form, "spec") ?? "{}", fieldOf(form, "archive")];
  if (typeof archive === "string") throw new Problem("bad_request", aboutField("archive", say("not_a_file")));
  const isVerbatim = new URL(request.url).searchParams.get("verbatim") === "true";
  const limits = policy.archiveLimits;
  const read = (zip: Uint8Array): Promise<Bundle> =>
    isVerbatim ? readZip(zip, limits) : readUserZip(zip, { limits });
  return {
    fields: parseBody(textOf(spec), say("subject_spec_part")),
    code: archive && (await read(archive)),
    zip: isVerbatim ? archive : undefined,
  };
}

/** The body itself, or a form's one file under any name. */
async function uploadOf(request: Request, policy: TenantPolicy): Promise<Bundle> {
  const options = { limits: policy.archiveLimits };
  if (!isForm(request)) return readUserZip(await readUpload(request, zipLimit(policy)), options);
  const form = await readForm(request, { ...zipLimit(policy), slack: MB });
  const files = form.map(([, value]) => value).filter((value) => typeof value !== "string");
  const [zip] = files;
  if (!zip || files.length > 1) throw new Problem("bad_request", coded("form_needs_one_file"));
  return readUserZip(zip, options);
}
