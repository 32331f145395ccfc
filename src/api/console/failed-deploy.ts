// What is left of a deploy that failed, as the console shows it.

import { z } from "zod";
import { attemptOf, codeAttemptOf } from "#functions/attempts.ts";
import { standingDeclaration } from "#functions/declarations.ts";
import type { RedeployInput } from "#functions/description.ts";
import { settingKeys, settings as table } from "#functions/settings.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { changedKeys } from "#support/records.ts";
import { type KnownFunction, latestRevision } from "./function-view.ts";

const text = z.string().nullable();

const pendingSetting = z.object({
  name: z.string().describe("Such as `entrypoint`, `env.MODE` or `build_env_vars.TOKEN`."),
  value: text.describe("Null if it is secret, or is to be removed."),
  removed: z.boolean(),
});

export const failedDeploy = z.object({
  has_code: z.boolean().describe("Whether its code differs from the code that serves."),
  no_traffic: z.boolean().describe("Whether it was sent to take no calls."),
  settings: z.array(pendingSetting).describe("What it was to change, and an edit will."),
  created_at: text,
  created_by: text,
  door: text,
});
export type FailedDeploy = z.infer<typeof failedDeploy>;

export async function failedDeployOf(
  fn: KnownFunction,
  input: RedeployInput | undefined,
): Promise<FailedDeploy | null> {
  const latest = attemptOf(fn);
  // A job fails by its run too, which is no deploy.
  const declared = fn.declared?.isJob ? undefined : standingDeclaration(fn, fn.declared);
  if ((latest?.state ?? declared?.status) !== "failed") return null;
  const { createdAt, createdBy, door, settings } = codeAttemptOf(fn) ?? latest ?? {};
  return {
    has_code: latestRevision(fn) !== fn.live?.version?.code?.hash,
    no_traffic: settings?.noTraffic ?? false,
    settings: input ? differences(input.settings, await input.latestSettings()) : [],
    created_at: createdAt ?? null,
    created_by: createdBy ?? null,
    door: door ?? null,
  };
}

function differences(live: FunctionSpec, pending: FunctionSpec): FailedDeploy["settings"] {
  const [was, is] = [byPublicName(live), byPublicName(pending)];
  return changedKeys(was, is).map((name) => {
    const value = is[name];
    const shown = typeof value === "string" ? value : JSON.stringify(value);
    const isSecret = /^(secret_env|build_env_vars)\./.test(name);
    return { name, value: value === undefined || isSecret ? null : shown, removed: value === undefined };
  });
}

function byPublicName(spec: FunctionSpec): Record<string, unknown> {
  const variables = { env: spec.env, secret_env: spec.secretEnv, build_env_vars: spec.buildEnv ?? {} };
  return Object.fromEntries([
    ...settingKeys.map((key) => [table[key].name, spec[key]]),
    ["route", spec.route?.url],
    ["methods", spec.route?.methods.join(", ")],
    ...Object.entries(variables).flatMap(([field, values]) =>
      Object.entries(values).map(([name, value]) => [`${field}.${name}`, value]),
    ),
  ]);
}
