// The one description of a function that every door translates to.

import { z } from "zod";
import { say } from "#support/messages/index.ts";
import { isDnsLabel, isLabelKey, isLabelValue } from "#support/names.ts";
import type { ProblemCode } from "#support/problem.ts";
import { unless, validated } from "#support/validation.ts";
import { ANY_METHOD, validateFunctionUrl } from "./function-route.ts";
import { PLATFORM_VARIABLES } from "./function-token.ts";
import { defaultPolicy, policyFields, type RolloutPolicy } from "./rollout-policy.ts";
import type { RolloutStatus } from "./rollout-status.ts";
import { httpMethods } from "./route.ts";
import {
  byName,
  LONGEST_FUNCTION_NAME,
  MOST_INVOKED,
  type NamedSettings,
  type Setting,
  type SettingChanges,
  type SettingKey,
  type Settings,
  settingKeys,
  settings,
  validateText,
  validateVariableName,
  withDefaults,
} from "./settings.ts";

export const functionName = z
  .string()
  .refine(
    (name) => isDnsLabel(name, LONGEST_FUNCTION_NAME),
    say("bad_name", { limit: LONGEST_FUNCTION_NAME }),
  );

export const variables = z.record(
  z.string().superRefine(unless(validateVariableName)),
  z.string().refine((value) => !value.includes("\0"), say("has_nul")),
);

export const labelSet = z.record(
  z.string().refine(isLabelKey, say("bad_label_key")),
  z.string().refine(isLabelValue, say("bad_label_value")),
);

export const routePath = z.string().superRefine(unless(validateFunctionUrl));
export const routeMethods = z
  .array(z.enum([...httpMethods, ANY_METHOD]))
  .min(1)
  .refine((methods) => methods.length === 1 || !methods.includes(ANY_METHOD), say("any_method_not_alone"));

/** A `url` that ends in `/*` takes that path and all below it. */
const route = z.strictObject({
  url: routePath,
  methods: routeMethods,
  hasChosenMethods: z.literal(true).optional(),
});

function policyField<K extends keyof RolloutPolicy>(name: K, schema: z.ZodType<RolloutPolicy[K]>): z.ZodType {
  const { description, validate } = policyFields[name];
  return schema
    .superRefine(unless(validate))
    .default(defaultPolicy[name] as never)
    .describe(description);
}

const rolloutPolicy = z.strictObject({
  steps: policyField("steps", z.array(z.int())),
  interval: policyField("interval", z.string()),
  max_error_percent: policyField("max_error_percent", z.number()),
  min_calls: policyField("min_calls", z.int()),
});

function schemaOf(setting: Setting): z.ZodType {
  switch (setting.type) {
    case "integer":
      return z
        .int()
        .min(setting.min)
        .max(setting.max ?? 2 ** 31 - 1);
    case "boolean":
      return z.boolean();
    case "functions":
      return z.array(functionName).max(MOST_INVOKED);
    case "rollout":
      return rolloutPolicy;
    case "choice":
      return z.enum(setting.choices, say("not_one_of", { choices: setting.choices.join(", ") }));
    case "text":
      return z.string().superRefine(unless((text) => validateText(setting, text)));
  }
}

type Shape<Values> = { [K in keyof Values]-?: z.ZodType<Values[K]> };
type OptionalShape<Values> = {
  [K in keyof Values]-?: z.ZodOptional<z.ZodType<Exclude<Values[K], undefined>>>;
};

/** The fields of these settings in a stored object, where each may be left out. */
export function storedFields<K extends SettingKey>(keys: readonly K[]): OptionalShape<Pick<Settings, K>> {
  const fieldOf = (setting: Setting): z.ZodType => schemaOf(setting).optional().describe(setting.description);
  return Object.fromEntries(keys.map((key) => [key, fieldOf(settings[key])])) as OptionalShape<
    Pick<Settings, K>
  >;
}

/** The fields of these settings in a request. */
export function requestFields<K extends SettingKey>(keys: readonly K[]): OptionalShape<SettingChanges<K>> {
  return byName(keys, (setting) =>
    schemaOf(setting).nullish().describe(setting.description),
  ) as OptionalShape<SettingChanges<K>>;
}

/** The fields of these settings in an answer. */
export function viewFields<K extends SettingKey>(keys: readonly K[]): Shape<NamedSettings<K>> {
  const fieldOf = (setting: Setting): z.ZodType =>
    (setting.default === undefined ? schemaOf(setting).nullable() : schemaOf(setting)).describe(
      setting.description,
    );
  return byName(keys, fieldOf) as Shape<NamedSettings<K>>;
}

export const functionSpec = z
  .strictObject({
    ...storedFields(settingKeys),
    /** 0 switches it off, which only `/v1` asks for. */
    maxScale: z.int().min(0).optional(),
    runtime: z.string(),
    /** An Environment of the owner's, in place of the platform's. It then decides the memory. */
    environment: z.string().refine(isDnsLabel, say("bad_environment_name")).optional(),
    /** With `event`, a plain function is called as `handle(event)`. A deploy that leaves it out keeps it. */
    convention: z.literal("event").optional(),
    /** Secret, and seen only by the build. */
    buildEnv: variables.optional(),
    env: variables.default({}),
    secretEnv: variables.default({}),
    route: route.optional(),
    /** Takes the place of `route` if the code proves to be an app, which is known only once it has loaded. */
    appRoute: route.optional(),
    /** Starts the TTL afresh, even if it is the same as before. */
    restartsTtl: z.boolean().optional(),
    /** The new version is kept, and gets no calls. */
    noTraffic: z.boolean().optional(),
    /** Secret variables that stay as they are deployed, for a client that does not know their values. */
    keeps: z.strictObject({ secretEnv: z.array(z.string()), buildEnv: z.array(z.string()) }).optional(),
    labels: labelSet.default({}),
    /** The tool to edit it with, such as `terraform`. */
    managedBy: z.string().max(63).optional(),
    /** That tool's own note. A label would not do: Fission updates no always-on function whose labels change. */
    edition: z.string().max(63).optional(),
    verify: z.enum(["auto", "always", "never"]).default("auto"),
  })
  .transform((spec) => withDefaults(spec))
  .superRefine(({ env, secretEnv, minScale, maxScale, canInvoke }, context) => {
    if (minScale > maxScale)
      context.addIssue({ code: "custom", path: ["min_scale"], message: say("above_max_scale") });
    for (const name of Object.keys(secretEnv).filter((name) => Object.hasOwn(env, name)))
      context.addIssue({ code: "custom", path: ["secretEnv", name], message: say("also_plain_variable") });
    const taken = PLATFORM_VARIABLES.find(
      (name) => Object.hasOwn(env, name) || Object.hasOwn(secretEnv, name),
    );
    if (canInvoke && taken)
      context.addIssue({
        code: "custom",
        path: ["can_invoke"],
        message: say("sets_variable", { name: taken }),
      });
  });

/** Everything about a function but its name and its code. */
export type FunctionSpec = z.infer<typeof functionSpec>;

/** A refusal names each field as its door does. The doors differ only in what they call the variables. */
export function validatedSpec(
  value: unknown,
  code: ProblemCode,
  variableFields = { env: "env_vars", secretEnv: "secret_env_vars" },
): FunctionSpec {
  const names = Object.fromEntries(settingKeys.map((key) => [key, settings[key].name]));
  return validated(functionSpec, value, code, { ...names, ...variableFields, buildEnv: "build_env_vars" });
}

/** A rollout in an answer, and in the status of a sless.io object. */
export const rolloutStatus = z.object({
  version: z.int(),
  state: z.enum(["running", "succeeded", "undone"]),
  percent: z.int().describe("Of the calls, now."),
  calls: z.int().describe("Those of its steps that have ended."),
  errors: z.int(),
  message: z.string().describe("How far it is, or why it was undone."),
}) satisfies z.ZodType<RolloutStatus>;
