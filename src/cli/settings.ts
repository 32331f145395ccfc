import { z } from "zod";
import { MB } from "#support/bodies.ts";
import { isDnsLabel } from "#support/names.ts";
import { validated } from "#support/validation.ts";
import type { TenantPolicy } from "#tenancy/policy.ts";

const WHOLE = "must be a whole number";
const whole = (least: number): z.ZodNumber =>
  z.coerce.number(WHOLE).int(WHOLE).min(least, `must be at least ${least}`) as z.ZodNumber;
const flag = z.stringbool("must be true or false");
const words = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const baseUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL" })
  .transform((url) => url.replace(/\/+$/, ""));

const port = whole(0).max(65_535, "must be at most 65535");

const schema = z.object({
  PORT: port.default(8090),
  SLESS_PUBLIC_URL: baseUrl.optional(),
  SLESS_ROOT_TENANT: z.string().optional(),
  SLESS_NAMESPACE_PREFIX: z
    .string()
    .refine(
      (prefix) => isDnsLabel(`${prefix}0`, 48),
      "must be up to 47 lower-case letters, digits and hyphens",
    )
    .default("fission-"),
  SLESS_ALLOWED_IMAGES: words.default(["ghcr.io/fission/*-env", "ghcr.io/fission/*-builder"]),
  SLESS_MAX_ARCHIVE_MB: whole(1).default(50),
  SLESS_MAX_UNPACKED_MB: whole(1).default(250),
  SLESS_MAX_ARCHIVE_FILES: whole(1).default(20_000),
  SLESS_MAX_BODY_MB: whole(1).default(10),
  SLESS_MAX_ENV_KB: whole(1).max(512, "must be at most 512").default(64),
  SLESS_MAX_MEMORY_MB: whole(32).default(1024),
  SLESS_LOG_LEVEL: z.enum(["debug", "info", "warn", "error"]).default("info"),
  FISSION_TEST_MODE: flag.default(false),
});

export type Settings = z.infer<typeof schema>;

/** A variable that is empty counts as unset. A bad one is named. */
export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  return validated(
    schema,
    Object.fromEntries(Object.entries(environment).filter(([, value]) => value?.trim())),
  );
}

export function policyOf(settings: Settings): TenantPolicy {
  return {
    allowedImages: settings.SLESS_ALLOWED_IMAGES,
    maxMemoryMb: settings.SLESS_MAX_MEMORY_MB,
    maxEnvBytes: settings.SLESS_MAX_ENV_KB * 1024,
    archiveLimits: {
      zippedBytes: settings.SLESS_MAX_ARCHIVE_MB * MB,
      unpackedBytes: settings.SLESS_MAX_UNPACKED_MB * MB,
      files: settings.SLESS_MAX_ARCHIVE_FILES,
    },
  };
}
