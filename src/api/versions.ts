// What the console API and `/v1` both take and show of versions.

import { z } from "zod";
import type { StoredFunction } from "#functions/backend.ts";
import { lacksToken, trafficOf } from "#functions/description.ts";
import { MOST_SERVING } from "#functions/traffic.ts";
import { keptVersions, numberOf } from "#functions/version.ts";
import { say } from "#support/messages/index.ts";
import { validated } from "#support/validation.ts";
import { json, jsonBody } from "./openapi.ts";
import { readJson, readOptionalJson } from "./requests.ts";

const rollbackRequest = z.strictObject({
  version: z
    .number()
    .int()
    .min(1)
    .optional()
    .describe("The one before the version that serves, unless given."),
});

export const rollbackBody = { body: { content: json(rollbackRequest).content } };

/** The number of the version that a rollback asks for, in a body that may be left out. */
export async function versionAskedIn(received: Request): Promise<number | undefined> {
  return validated(rollbackRequest, await readOptionalJson(received, { bytes: 1024 }), "bad_request").version;
}

export const versionQuery = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 31 - 1)
  .optional();

const trafficRequest = z.strictObject({
  weights: z
    .record(z.string().regex(/^[1-9]\d{0,8}$/, say("bad_version_number")), z.int().min(0).max(100))
    .refine(
      (weights) => Object.values(weights).reduce((sum, weight) => sum + weight, 0) === 100,
      say("weights_not_100"),
    )
    .refine(
      (weights) => Object.values(weights).filter(Boolean).length <= MOST_SERVING,
      say("too_many_serving_versions", { limit: MOST_SERVING }),
    )
    .describe("The percentage of calls for each version, by its number."),
});

export const trafficBody = jsonBody(trafficRequest);

export async function weightsAskedIn(received: Request): Promise<Record<string, number>> {
  return validated(trafficRequest, await readJson(received, { bytes: 4096 }), "bad_request").weights;
}

/** For the audit trail. */
export function describeWeights(weights: Record<string, number>): string[] {
  return Object.entries(weights).map(([version, percent]) => `version ${version}=${percent}%`);
}

const text = z.string().nullable();

export const versionList = z.object({
  items: z.array(
    z.object({
      version: z.number(),
      created_at: text,
      created_by: text.describe("As in the audit trail. Null where that is not known."),
      door: text,
      revision: text.describe("Of its code."),
      percent: z.number().describe("Of the calls, now."),
      lacks_token: z
        .boolean()
        .describe(
          "True if it was made before `can_invoke` was last set, so that it cannot call what that names.",
        ),
      changes: z
        .object({
          from: z.number().describe("The version that was live when it was made."),
          settings: z
            .array(z.string())
            .describe("Such as `code`, `memory_mb` or `secret_env.API_KEY`. At most 30."),
          files: z.array(z.string()).describe("Added, changed or removed. At most 30."),
        })
        .nullable()
        .describe("Null for a first version."),
    }),
  ),
});

export type VersionRow = z.infer<typeof versionList>["items"][number];

export function versionListOf(stored: StoredFunction): z.infer<typeof versionList> {
  const { traffic = {} } = trafficOf(stored);
  const items = (stored.live?.isPlain ? [] : keptVersions(stored)).map((kept) => {
    const version = numberOf(stored, kept);
    return {
      version,
      created_at: kept.createdAt ?? null,
      created_by: kept.createdBy ?? null,
      door: kept.door ?? null,
      revision: kept.code?.hash ?? null,
      percent: traffic[version] ?? 0,
      lacks_token: stored.live !== undefined && lacksToken(stored.live, kept),
      changes: kept.changes ?? null,
    };
  });
  return { items };
}
