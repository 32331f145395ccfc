// What the console API takes, and how that becomes a function's settings and code.

import { z } from "zod";
import type { ArchiveLimits, Bundle } from "#bundle/index.ts";
import { changedSettings, keysExcept } from "#functions/settings.ts";
import {
  type FunctionSpec,
  functionName,
  requestFields,
  routeMethods,
  routePath,
  variables,
} from "#functions/spec.ts";
import { languageNamed, languages } from "#languages/index.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";
import { unlessEmpty, withoutNullish } from "#support/records.ts";
import { edited, fileEdit } from "./code-edits.ts";
import { amendedRoutes } from "./own-route.ts";

const LONGEST_TTL_MS = 3650 * 86_400_000;

const ttl = z
  .string()
  .refine((text) => {
    const milliseconds = parseDuration(text) ?? 0;
    return text === "" || (milliseconds >= 1000 && milliseconds <= LONGEST_TTL_MS);
  }, say("bad_lifetime"))
  .describe("How long until it is removed, from when this is set.");

const MOST_NAMED = 10;

/** A class, so that no JSON can pass for one. */
export class UploadedArchive {
  constructor(
    readonly bundle: Bundle,
    private readonly leftOut: string[],
  ) {}

  get warnings(): string[] {
    if (this.leftOut.length === 0) return [];
    // Code misses a `.env` sooner than a cache, so those are named first.
    const isEnv = (path: string): number => Number(/(^|\/)\.env[^/]*$/.test(path));
    const names = this.leftOut.toSorted((a, b) => isEnv(b) - isEnv(a));
    const list = names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ", …" : "");
    return [say("left_out_of_zip", { paths: list })];
  }
}

const code = {
  code: z
    .string()
    .refine((text) => text.trim() !== "", say("empty"))
    .describe("The text of the handler's file."),
  files: z.record(z.string(), z.string()).describe("Every file, by path, as text."),
  archive: z.instanceof(UploadedArchive, { error: say("not_a_form_file") }),
};

/** The console spells the lifetime as a duration. */
const keys = keysExcept("ttlSec");

const settings = {
  ...requestFields(keys),
  build_env_vars: variables.describe("Variables that only the build sees, and that are never shown again."),
  ttl: ttl.nullable(),
  env: variables,
  secret_env: variables.describe("Variables that are never shown again."),
  route: routePath
    .nullable()
    .describe(
      "With `/*` at its end it takes all paths below it too. `/<name>` unless given, or `/<name>/*` for an app; null for none.",
    ),
  methods: routeMethods.describe(
    '`["*"]` is every method. Unless given, it is that for a route with `/*`, and else GET and POST.',
  ),
};

const language = z
  .string()
  .refine(
    (name) => languageNamed(name),
    say("not_one_of", { choices: languages.map(({ name }) => name).join(", ") }),
  );

function exactlyOneKindOfCode(request: CodeRequest, context: z.RefinementCtx): void {
  if ([request.code, request.files, request.archive].filter((given) => given !== undefined).length === 1)
    return;
  context.addIssue({
    code: "custom",
    path: ["code"],
    message: say("code_required"),
  });
}

const anyCode = z.strictObject(code).partial();

const variableChanges = z
  .record(variables.keyType, variables.valueType.nullable())
  .describe("Merged with those there are; null removes one.");

export const settingsRequest = z
  .strictObject({
    ...settings,
    env: variables.describe("Replaces all the plain variables."),
    env_changes: variableChanges,
    secret_env: variableChanges,
    build_env_vars: variableChanges,
  })
  .partial();
export type SettingsRequest = z.infer<typeof settingsRequest>;

const accompanyingSettings = settingsRequest
  .optional()
  .describe("Changed in the same deploy, for code that needs them.");

const noTraffic = z.boolean().optional().describe("With `true`, the new version is kept and gets no calls.");

const withPendingSettings = z
  .boolean()
  .optional()
  .describe(
    "Whether the settings that went with a deploy that failed go with this one too. By default they go with an edit, and not with new code.",
  );

export const editRequest = z.strictObject({
  files: z.record(z.string(), fileEdit).describe("By path: its new text, null to remove it, or an object."),
  revision: z
    .string()
    .nullish()
    .describe("The one that was edited. If the code has changed since, it is a 409."),
  settings: accompanyingSettings,
  no_traffic: noTraffic,
  with_pending_settings: withPendingSettings,
});
export type EditRequest = z.infer<typeof editRequest>;

export type CodeRequest = z.infer<typeof anyCode> & {
  edit?: EditRequest;
  settings?: SettingsRequest;
  no_traffic?: boolean;
  with_pending_settings?: boolean;
};

export const codeRequest = anyCode
  .extend({
    settings: accompanyingSettings,
    no_traffic: noTraffic,
    with_pending_settings: withPendingSettings,
  })
  .superRefine(exactlyOneKindOfCode);

export const createRequest = z
  .strictObject({
    ...code,
    ...settings,
    language,
    environment: z.string().describe("An existing Environment, in place of `language`."),
  })
  .partial()
  .extend({ name: functionName })
  .superRefine(exactlyOneKindOfCode)
  .refine(({ language, environment }) => language || environment, {
    path: ["language"],
    error: say("language_required"),
  });
export type CreateRequest = z.infer<typeof createRequest>;

export const cloneRequest = z.strictObject({
  name: functionName,
  route: routePath
    .nullish()
    .describe(
      "Null for none. Unless given, it is `/<name>` or `/<name>/*`, like the original's own, unless that is switched off. It takes the same methods.",
    ),
});
export type CloneRequest = z.infer<typeof cloneRequest>;

/** The settings with those that the request names replaced. They still need validating as a whole. */
export function amended(base: Partial<FunctionSpec>, request: SettingsRequest): Partial<FunctionSpec> {
  return {
    ...base,
    ...amendedRoutes(base, request),
    ...changedSettings(base, request, keys),
    buildEnv: unlessEmpty(withoutNullish({ ...base.buildEnv, ...request.build_env_vars })),
    ttlSec: request.ttl === undefined ? base.ttlSec : secondsIn(request.ttl),
    restartsTtl: request.ttl !== undefined,
    env: withoutNullish({ ...(request.env ?? base.env), ...request.env_changes }),
    secretEnv: withoutNullish({ ...base.secretEnv, ...request.secret_env }),
  };
}

function secondsIn(ttl: string | null): number | undefined {
  return Math.round((parseDuration(ttl ?? "") ?? 0) / 1000) || undefined;
}

/** The code that a request asks for. An edit, or text for the handler's file, leaves the other files be. */
export async function codeFor(
  request: CodeRequest,
  limits: ArchiveLimits,
  present: () => Promise<{ path: string; bundle?: Bundle }>,
): Promise<Bundle> {
  if (request.archive) return request.archive.bundle;
  if (request.files) return edited(undefined, request.files, limits);
  const { path, bundle } = await present();
  return edited(bundle, request.edit?.files ?? { [path]: request.code ?? "" }, limits);
}
