import { type Context, Hono } from "hono";
import { z } from "zod";
import { invocationPageOf, pageQuery } from "#api/console/history-operations.ts";
import { authenticated, parseBody, readForm, readJson } from "#api/requests.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { type Bundle, readUserZip, readZip } from "#bundle/index.ts";
import type { ObjectKey } from "#store/store.ts";
import { notFound } from "#store/writes.ts";
import { MB, readBody } from "#support/bodies.ts";
import { isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import type { ResourceMapping, View } from "./resource-mapping.ts";
import { resourceMappings } from "./resource-mappings.ts";
import type { WriteRequest } from "./resource-service.ts";

const LONGEST_WAIT_SEC = 30;

const showQuery = z.object({ wait: z.coerce.number().min(0).max(LONGEST_WAIT_SEC).default(0) });

const rollbackQuery = z.object({ version: z.coerce.number().int().min(1).optional() });

export function v1Routes(services: Services): Hono<ApiEnv> {
  const base = "/v1/namespaces/:namespace";
  const app = new Hono<ApiEnv>().post(`${base}/ensure`, authenticated(services), (c) =>
    c.json({ namespace: c.var.tenant.namespace }),
  );
  for (const [segment, shelf] of Object.entries(resourceMappings))
    app.route(`${base}/${segment}`, resourceRoutes(services, shelf, segment));
  return app;
}

function resourceRoutes(services: Services, mapping: ResourceMapping, segment: string): Hono<ApiEnv> {
  const { resources, policy } = services;

  function keyOf(c: Context<ApiEnv>): ObjectKey {
    const key = { namespace: c.var.tenant.namespace, name: c.req.param("name") ?? "" };
    // Kubernetes would take what follows an escaped slash for a subresource.
    if (!isDnsLabel(key.name)) throw notFound(mapping.kind, key);
    return key;
  }

  async function reviewed(
    c: Context<ApiEnv>,
    { code }: WriteRequest,
    write: () => Promise<View>,
  ): Promise<View> {
    const warnings = code ? await services.review.check(c.var.tenant, code) : [];
    const view = await write();
    return warnings.length > 0 ? { ...view, warnings: [...warnings, ...(view.warnings ?? [])] } : view;
  }

  const app = new Hono<ApiEnv>()
    .use(authenticated(services, { provisions: false }))
    .get("/", async (c) => c.json(await resources.list(mapping, c.var.tenant.namespace)))
    .post("/", async (c) => {
      const write = await writeRequestOf(c.req.raw, policy);
      return c.json(
        await reviewed(c, write, () => resources.create(mapping, c.var.tenant.namespace, write)),
        201,
      );
    })
    .get("/:name", async (c) => {
      const { wait } = validated(showQuery, c.req.query(), "bad_request");
      return c.json(
        await resources.show(
          mapping,
          keyOf(c),
          wait ? { ms: wait * 1000, signal: c.req.raw.signal } : undefined,
        ),
      );
    })
    .on(["PUT", "PATCH"], "/:name", async (c) => {
      const write = await writeRequestOf(c.req.raw, policy);
      return c.json(await reviewed(c, write, () => resources.update(mapping, keyOf(c), write)));
    })
    .delete("/:name", async (c) => {
      const isGone = await resources.remove(mapping, keyOf(c), {
        ms: LONGEST_WAIT_SEC * 1000,
        signal: c.req.raw.signal,
      });
      return c.body(null, isGone ? 204 : 202);
    });
  if (segment === "triggers") return app;
  if (segment !== "jobs")
    app.post("/:name/rollback", async (c) => {
      const { version: number } = validated(rollbackQuery, c.req.query(), "bad_request");
      return c.json(await resources.rollBack(mapping, keyOf(c), { number, signal: services.signal }));
    });

  return app
    .post("/:name/upload", async (c) => {
      await resources.show(mapping, keyOf(c));
      const write = { fields: {}, code: await uploadOf(c.req.raw, policy) };
      return c.json(await reviewed(c, write, () => resources.update(mapping, keyOf(c), write)));
    })
    .get("/:name/invocations", async (c) => {
      await resources.show(mapping, keyOf(c));
      return c.json(
        invocationPageOf(
          await services.history.invocations(keyOf(c), validated(pageQuery, c.req.query(), "bad_request")),
        ),
      );
    });
}

function isForm(request: Request): boolean {
  return request.headers.get("content-type")?.startsWith("multipart/form-data") ?? false;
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

function zipLimit({ archiveLimits }: TenantPolicy): { bytes: number; setting: string } {
  return { bytes: archiveLimits.zippedBytes, setting: "SLESS_MAX_ARCHIVE_MB" };
}
