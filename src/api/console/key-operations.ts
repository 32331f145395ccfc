import { z } from "zod";
import { json, jsonBody, Router, route } from "#api/openapi.ts";
import { changes, needs } from "#api/permissions.ts";
import { authenticated, readJson } from "#api/requests.ts";
import type { Services } from "#api/services.ts";
import type { KeyRecord } from "#auth/key-record.ts";
import { MOST_KEY_FUNCTIONS, validateKeyLifetime, validateKeyName } from "#auth/key-rules.ts";
import { scopes } from "#auth/principal.ts";
import { functionName } from "#functions/spec.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";
import { unless, validated } from "#support/validation.ts";
import { type KeyView, keyView } from "./results.ts";

const keyRequest = z.strictObject({
  name: z.string().superRefine(unless(validateKeyName)).describe("What it is for, such as `ci`."),
  scopes: z.array(z.enum(scopes, say("not_one_of", { choices: scopes.join(", ") }))).min(1, say("empty")),
  functions: z
    .array(functionName)
    .min(1, say("empty_function_list"))
    .max(MOST_KEY_FUNCTIONS)
    .nullish()
    .describe("The only functions that it is for. They need not exist yet."),
  expires_in: z
    .union([z.string(), z.int()], say("bad_key_lifetime"))
    .transform((given) => (typeof given === "number" ? `${given}s` : given))
    .superRefine(unless(validateKeyLifetime))
    .nullish()
    .describe(
      "A duration, such as `90d`, or seconds. Without it, it lasts as long as the key that makes it, or for good.",
    ),
});
export type KeyRequest = z.input<typeof keyRequest>;

export function keyOperations(services: Services) {
  const { keys } = services;
  return new Router([authenticated(services)])
    .add(
      route("GET /keys", { 200: json(z.array(keyView)) }),
      needs("read", "some"),
      "Lists API keys, oldest first.",
      async (c) => c.json((await keys.list(c.var.principal)).map(viewOf)),
    )
    .add(
      route("POST /keys", { 201: json(keyView.extend({ key: z.string() })) }, jsonBody(keyRequest)),
      changes("some", "key.create"),
      "Creates an API key, which is shown only once. A key cannot create one with more rights than its own.",
      async (c) => {
        const asked = validated(keyRequest, await readJson(c.req.raw, { bytes: 16 * 1024 }), "bad_request");
        const lifetimeMs = parseDuration(asked.expires_in ?? "");
        const { key, record } = await keys.create(c.var.principal, asked.name, {
          scopes: [...new Set(asked.scopes)],
          functions: asked.functions ? [...new Set(asked.functions)] : undefined,
          expiresAt: lifetimeMs && Date.now() + lifetimeMs,
        });
        const { id, name, scopes, functions = ["*"] } = record;
        c.set("audit", { target: name, changes: [`id=${id}`, `scopes=${scopes}`, `functions=${functions}`] });
        return c.json({ ...viewOf(record), key }, 201, { "cache-control": "no-store" });
      },
    )
    .add(
      route("DELETE /keys/{id}", { 200: json(z.object({ revoked: z.array(keyView) })) }),
      changes("some", "key.revoke"),
      "Revokes a key, and every key that it made.",
      async (c) => {
        const revoked = await keys.revoke(c.var.principal, c.req.param("id") ?? "");
        c.set("audit", { target: revoked[0]?.name, changes: revoked.map(({ id }) => `id=${id}`) });
        return c.json({ revoked: revoked.map(viewOf) });
      },
    );
}

function viewOf({
  id,
  name,
  scopes,
  functions,
  createdAt,
  createdBy,
  expiresAt,
  lastUsedAt,
}: KeyRecord): KeyView {
  const timeOf = (time: number | undefined): string | null => (time ? new Date(time).toISOString() : null);
  return {
    ...{ id, name, scopes: [...scopes], functions: functions ? [...functions] : null },
    created_at: new Date(createdAt).toISOString(),
    created_by: createdBy,
    expires_at: timeOf(expiresAt),
    last_used_at: timeOf(lastUsedAt),
  };
}
