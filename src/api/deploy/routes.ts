import { type Context, Hono } from "hono";
import { z } from "zod";
import { streamJsonLines } from "#api/json-lines.ts";
import { codeInArchive } from "#api/objects/written-code.ts";
import { authenticated, keyOf, parseBody, readForm, zipLimit } from "#api/requests.ts";
import { reviewAll } from "#api/reviewed.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { readZip } from "#bundle/index.ts";
import { noSuchFunction } from "#functions/deploy-request.ts";
import { functionSpec } from "#functions/spec.ts";
import { OPERATOR } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { MB, readBody } from "#support/bodies.ts";
import { isDnsSubdomain } from "#support/names.ts";
import { toldProblem } from "#support/problem-response.ts";
import { validated } from "#support/validation.ts";
import { admitSettings, refusalIf, refuse } from "#tenants/policy.ts";
import { type DeployLine, PLATFORM_API } from "./protocol.ts";

const LONGEST_DEPLOY_SEC = 3600;

const deployQuery = z.object({
  mode: z.enum(["create", "update", "either"]).default("either"),
  timeoutSeconds: z.coerce.number().min(0).default(600),
});

/** The name goes into label selectors too, where a comma would start another term. */
function existingKeyOf(c: Context<ApiEnv>): ObjectKey {
  const key = keyOf(c);
  if (!isDnsSubdomain(key.name)) throw noSuchFunction(key);
  return key;
}

/** What a provider needs beyond objects: archive storage, and the deploy routine run on its behalf. */
export function platformRoutes(services: Services): Hono<ApiEnv> {
  const { functions, archives, admission, policy, log } = services;
  const archiveLimit = zipLimit(policy);

  return new Hono<ApiEnv>()
    .basePath(`${PLATFORM_API}/namespaces/:namespace`)
    .use(authenticated(services))
    .post("/archives", async (c) => {
      const bytes = await readBody(c.req.raw, archiveLimit);
      await admission.checkArchive(bytes);
      if (services.review.covers(c.var.tenant))
        await reviewAll(c, services, [await codeInArchive(bytes, policy.archiveLimits)]);
      return c.json({ url: await archives.put(c.var.tenant.namespace, bytes) }, 201);
    })
    .get("/archives", async (c) => {
      const bytes = await archives.get(c.var.tenant.namespace, c.req.query("url") ?? "");
      return new Response(bytes, { headers: { "content-type": "application/octet-stream" } });
    })
    .get("/functions/:name", async (c) => {
      const key = existingKeyOf(c);
      const description = await functions.describe(key);
      if (!description) throw noSuchFunction(key);
      return c.json(description);
    })
    .put("/functions/:name", async (c) => {
      const key = keyOf(c);
      const { mode, timeoutSeconds } = validated(deployQuery, c.req.query(), "bad_request");
      const form = await readForm(c.req.raw, { ...archiveLimit, slack: MB });
      const settings = validated(
        functionSpec,
        parseBody(String(form.get("settings")), "The part `settings`"),
      );
      admitSettings(settings, policy);
      refuse(
        refusalIf("managedBy", settings.managedBy === OPERATOR && "this value is reserved for the platform"),
      );
      const zip = form.get("code");
      const code = zip instanceof Blob ? await readZip(await zip.bytes(), policy.archiveLimits) : undefined;
      if (code) await reviewAll(c, services, [code]);

      return streamJsonLines<DeployLine>(c.req.raw, async (send, signal) => {
        const request = {
          key,
          mode,
          settings,
          code,
          signal,
          timeoutMs: Math.min(timeoutSeconds, LONGEST_DEPLOY_SEC) * 1000,
          author: settings.managedBy,
          report: send,
        };
        try {
          send({ done: await functions.deploy(request) });
        } catch (error) {
          if (signal.aborted) return;
          const { message, code } = toldProblem(error, log);
          send({ error: message, code });
        }
      });
    })
    .delete("/functions/:name", async (c) => {
      await functions.remove(existingKeyOf(c));
      return c.body(null, 204);
    });
}
