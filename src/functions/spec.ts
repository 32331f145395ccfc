import { z } from "zod";
import { validateFunctionUrl } from "#backends/fission/function-route.ts";
import { ANY_METHOD, httpMethods } from "#backends/fission/objects/constants.ts";
import { styleSettings } from "#languages/handler-styles.ts";
import { isDnsLabel, isLabelKey, isLabelValue } from "#support/names.ts";
import { unless } from "#support/validation.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { simpleFunctionDefaults as defaults, validateVariableName } from "./deploy-request.ts";

export const variables = z.record(
  z.string().superRefine(unless(validateVariableName)),
  z.string().refine((value) => !value.includes("\0"), "must not contain a NUL character"),
);

export const labelSet = z.record(
  z.string().refine(isLabelKey, "is not a valid label key"),
  z.string().refine(isLabelValue, "is not a valid label value"),
);

export const routePath = z.string().superRefine(unless(validateFunctionUrl));
export const routeMethods = z
  .array(z.enum([...httpMethods, ANY_METHOD]))
  .min(1)
  .refine(
    (methods) => methods.length === 1 || !methods.includes(ANY_METHOD),
    'must be "*" alone, or a list of methods',
  );
export const handlerStyle = z.enum(styleSettings, `must be one of ${styleSettings.join(", ")}`);
export const buildCommand = z
  .string()
  .max(4096)
  .refine((command) => !command.includes("\0"), "must not contain a NUL character");
export const schedule = z.string().superRefine(unless(validateSchedule));

/** A `url` that ends in `/*` takes that path and all below it. */
const route = z.strictObject({
  url: routePath,
  methods: routeMethods,
  hasChosenMethods: z.literal(true).optional(),
});

const TEN_YEARS_SEC = 3650 * 86_400;

export const functionSpec = z
  .strictObject({
    runtime: z.string(),
    /** An Environment of the owner's, in place of the platform's. It then decides the memory. */
    environment: z.string().refine(isDnsLabel, "is not the name of an Environment").optional(),
    /** Detected when left out. */
    entrypoint: z.string().max(255).optional(),
    /** `auto` when left out. */
    handlerStyle: handlerStyle.optional(),
    /** The language decides when it is left out, and `""` runs nothing. */
    buildCommand: buildCommand.optional(),
    /** Secret, and seen only by the build. */
    buildEnv: variables.optional(),
    env: variables.default({}),
    secretEnv: variables.default({}),
    memoryMb: z.int32().min(32).default(defaults.memoryMb),
    timeoutSec: z.int32().min(1).default(defaults.timeoutSec),
    minScale: z.int32().min(0).default(defaults.minScale),
    maxScale: z.int32().min(1).default(defaults.maxScale),
    route: route.optional(),
    /** Takes the place of `route` if the code proves to be an app, which is known only once it has loaded. */
    appRoute: route.optional(),
    schedule: schedule.optional(),
    private: z.boolean().default(false),
    ttlSec: z.int().min(1).max(TEN_YEARS_SEC).optional(),
    /** Starts the TTL afresh, even if it is the same as before. */
    restartsTtl: z.boolean().optional(),
    labels: labelSet.default({}),
    /** The tool to edit it with, such as `terraform`. */
    managedBy: z.string().max(63).optional(),
    /** That tool's own note. A label would not do: Fission updates no always-on function whose labels change. */
    edition: z.string().max(63).optional(),
    verify: z.enum(["auto", "always", "never"]).default("auto"),
  })
  .superRefine(({ env, secretEnv, minScale, maxScale }, context) => {
    if (minScale > maxScale)
      context.addIssue({ code: "custom", path: ["minScale"], message: "must be at most maxScale" });
    for (const name of Object.keys(secretEnv).filter((name) => Object.hasOwn(env, name))) {
      context.addIssue({ code: "custom", path: ["secretEnv", name], message: "is also a plain variable" });
    }
  });
