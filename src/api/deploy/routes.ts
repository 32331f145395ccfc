import { type Context, Hono } from "hono";
import { z } from "zod";
import { authorOf, changedFields, recordChange } from "#api/audit.ts";
import { fieldOf, readForm, readUpload, textOf } from "#api/forms.ts";
import { streamJsonLines } from "#api/json-lines.ts";
import { codeInArchive } from "#api/objects/written-code.ts";
import { allow, changes, checkCallees, needs } from "#api/permissions.ts";
import { authenticated, keyOf, parseBody, zipLimit } from "#api/requests.ts";
import { reviewAll } from "#api/reviewed.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { readZip } from "#bundle/index.ts";
import { type FunctionDescription, noSuchFunction } from "#functions/deploy-request.ts";
import { namedSettings, settingKeys } from "#functions/settings.ts";
import { validatedSpec } from "#functions/spec.ts";
import { OPERATOR } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { downloadOf, MB } from "#support/bodies.ts";
import { say } from "#support/messages/index.ts";
import { isDnsSubdomain } from "#support/names.ts";
import { toldProblem } from "#support/problem-response.ts";
import { pick } from "#support/records.ts";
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
    .post("/archives", allow(changes("tenant", "archive.upload")), async (c) => {
      const bytes = await readUpload(c.req.raw, archiveLimit);
      await admission.checkArchive(bytes);
      if (services.review.covers(c.var.tenant))
        await reviewAll(c, services, [await codeInArchive(bytes, policy.archiveLimits)]);
      return c.json({ url: await archives.put(c.var.tenant.namespace, bytes) }, 201);
    })
    .get("/archives", allow(needs("read", "tenant")), async (c) => {
      const bytes = await archives.get(c.var.tenant.namespace, c.req.query("url") ?? "");
      return new Response(downloadOf(bytes), { headers: { "content-type": "application/octet-stream" } });
    })
    .get("/functions/:name", allow(needs("read", "function")), async (c) => {
      const key = existingKeyOf(c);
      const description = await functions.describe(key);
      if (!description) throw noSuchFunction(key);
      return c.json(description);
    })
    .put("/functions/:name", allow(changes("function", "function.update")), async (c) => {
      const key = keyOf(c);
      const { mode, timeoutSeconds } = validated(deployQuery, c.req.query(), "bad_request");
      const form = await readForm(c.req.raw, { ...archiveLimit, slack: MB });
      const settings = validatedSpec(
        parseBody(textOf(fieldOf(form, "settings") ?? "null"), say("subject_settings_part")),
        "invalid",
      );
      admitSettings(settings, policy);
      refuse(refusalIf("managedBy", settings.managedBy === OPERATOR && say("value_reserved")));
      await checkCallees(c, services, key, {
        can_invoke: settings.canInvoke,
        on_failure: settings.onFailure,
      });
      const zip = fieldOf(form, "code");
      const code = zip instanceof Uint8Array ? await readZip(zip, policy.archiveLimits) : undefined;
      if (code) await reviewAll(c, services, [code]);

      const before = isDnsSubdomain(key.name) ? await functions.describe(key) : undefined;
      if (!before) c.set("action", "function.create");
      c.set("audit", { isDeferred: true });

      return streamJsonLines<DeployLine>(c.req.raw, async (send, signal) => {
        const request = {
          key,
          mode,
          settings,
          code,
          signal,
          timeoutMs: Math.min(timeoutSeconds, LONGEST_DEPLOY_SEC) * 1000,
          author: authorOf(c),
          report: send,
        };
        try {
          const done = await functions.deploy(request);
          c.set("audit", { isDeferred: true, changes: changesIn(before, done) });
          await recordChange(services, c);
          send({ done });
        } catch (error) {
          await recordChange(services, c, error);
          if (signal.aborted) return;
          const { message, code } = toldProblem(error, log);
          send({ error: message, code });
        }
      });
    })
    .delete("/functions/:name", allow(changes("function", "function.delete")), async (c) => {
      await functions.remove(existingKeyOf(c));
      return c.body(null, 204);
    });
}

/** A deploy names every setting, so the audit trail gets those that differ. */
function changesIn(before: FunctionDescription | undefined, after: FunctionDescription): string[] {
  const fieldsOf = (fn: FunctionDescription): object => ({
    ...namedSettings(fn, settingKeys),
    ...pick(fn, ["runtime", "route", "labels", "env"]),
    code: fn.code?.hash,
    secret_env: fn.secrets.names.length > 0 ? fn.secrets.revision : undefined,
    build_env_vars: fn.buildSecrets?.revision,
  });
  const changed = changedFields(before ? fieldsOf(before) : namedSettings({}, settingKeys), fieldsOf(after));
  // Until its rollout has ended, the description is that of the version before.
  return after.rolloutStatus?.state === "running"
    ? [...changed, `rollout of version ${after.rolloutStatus.version}`]
    : changed;
}
