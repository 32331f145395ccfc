import { isIP } from "node:net";
import { z } from "zod";
import { validateImages } from "#backends/fission/images.ts";
import { MB, type SizeLimit } from "#support/bodies.ts";
import { canonicalHost } from "#support/host-name.ts";
import { isDnsLabel, isDnsSubdomain } from "#support/names.ts";
import { pickBy } from "#support/records.ts";
import { unless, validated } from "#support/validation.ts";
import type { TenantPolicy } from "#tenants/policy.ts";
import { duration, isCidr, provisioningSettings, words } from "#tenants/provisioning/settings.ts";

const WHOLE = "must be a whole number";
const whole = (least: number): z.ZodNumber =>
  z.coerce.number(WHOLE).int(WHOLE).min(least, `must be at least ${least}`) as z.ZodNumber;
const flag = z.stringbool("must be true or false");

const url = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
const baseUrl = url.transform((url) => url.replace(/\/+$/, ""));

// An unescaped / ? or # in the password would make part of it the host's name, which errors quote.
const brokerUrl = z
  .string()
  .regex(
    /^amqps?:\/\/[^/?#]+([/?][^@]*)?$/,
    "must be an amqp or amqps URL, with its password percent-encoded",
  )
  .pipe(z.url("must be an amqp or amqps URL"));

const port = whole(0).max(65_535, "must be at most 65535");

const period = duration.refine(
  (milliseconds) => milliseconds > 0 && milliseconds < 2 ** 31,
  "must be above 0, and at most 24d",
);

const domain = z
  .string()
  .transform((text) => canonicalHost(text.trim()))
  .refine(
    (host) => host !== "" && !isIP(host),
    "must be a domain, such as apps.example.com, with no scheme, port or *",
  );

const addressRanges = words.refine(
  (entries) => entries.every((entry) => isIP(entry) || isCidr(entry)),
  "must list addresses and CIDRs, such as 10.0.0.0/8",
);

const serverAddresses = words.refine(
  (entries) => entries.every((entry) => isIP(entry.replace(/^\[(.*)\]:\d+$|^([\d.]+):\d+$/, "$1$2"))),
  "must list addresses, such as 10.0.0.2 or 127.0.0.1:5353",
);

const login = z
  .string()
  .trim()
  .regex(/^[^:]+:.+$/s, "must be username:password")
  .transform((text) => ({
    username: text.slice(0, text.indexOf(":")),
    password: text.slice(text.indexOf(":") + 1),
  }));

const fields = z.object({
  ...provisioningSettings,
  PORT: port.default(8090),
  SLESS_PUBLIC_URL: baseUrl.optional(),
  SLESS_INTERNAL_URL: baseUrl.optional(),
  SLESS_ROOT_TENANT: z.string().optional(),
  SLESS_NAMESPACE_PREFIX: z
    .string()
    .refine(
      (prefix) => isDnsLabel(`${prefix}0`, 48),
      "must be up to 47 lower-case letters, digits and hyphens",
    )
    .default("fission-"),
  SLESS_ALLOWED_IMAGES: words.default(
    ["*-env", "*-env-*", "*-builder", "*-builder-*"].map((name) => `ghcr.io/fission/${name}`),
  ),
  SLESS_FISSION_IMAGES: words.superRefine(unless(validateImages)).default([]),
  SLESS_MAX_ARCHIVE_MB: whole(1).default(50),
  SLESS_MAX_UNPACKED_MB: whole(1).default(250),
  SLESS_MAX_ARCHIVE_FILES: whole(1).default(20_000),
  SLESS_MAX_BODY_MB: whole(1).default(10),
  SLESS_MAX_ENV_KB: whole(1).max(512, "must be at most 512").default(64),
  SLESS_MAX_MEMORY_MB: whole(32).default(1024),
  SLESS_LOG_LEVEL: z.enum(["debug", "info", "warn", "error"]).default("info"),
  FISSION_TEST_MODE: flag.default(false),

  SLESS_MAX_INLINE_MB: whole(1).default(1),
  MAX_FUNCTIONS_PER_USER: whole(0).default(20),
  SLESS_RATE_LIMIT: whole(0).default(1000),
  SLESS_CONCURRENCY_LIMIT: whole(0).default(250),
  FISSION_INVOKE_TIMEOUT: period.default(20_000),

  SLESS_APPS_DOMAIN: domain.optional(),
  SLESS_TRUSTED_PROXIES: addressRanges.default([]),
  SLESS_BODY_MEMORY_MB: whole(0).default(64),
  SLESS_BODY_DISK_MB: whole(0).default(5120),
  SLESS_MAX_WEBSOCKET_KB: whole(1).default(1024),
  SLESS_MAX_DOMAINS: whole(0).default(20),
  SLESS_DNS_SERVERS: serverAddresses.default([]),
  SLESS_ACME_URL: url.optional(),
  SLESS_ACME_EMAIL: z.email("must be an e-mail address").optional(),
  SLESS_HTTPS_PORT: port.default(443),
  SLESS_CERT_ISSUER: z.string().refine(isDnsSubdomain, "must be the name of a ClusterIssuer").optional(),

  SLESS_FUNCTION_NETWORK: z.enum(["host", "private"], "must be host or private").optional(),
  SLESS_BUILD_DISK_MB: whole(1).default(2048),

  SLESS_JWKS_URL: url.optional(),
  SLESS_TOKEN_ISSUER: z.string().optional(),
  SLESS_TOKEN_AUDIENCE: z.string().optional(),
  NUBES_ENDPOINT: url.optional(),
  SLESS_IDENTITY_CACHE: duration.default(30_000),
  SLESS_MAX_KEYS: whole(0).default(100),
  SLESS_OIDC_CLIENT_ID: z.string().trim().optional(),
  SLESS_OIDC_SCOPES: words.default(["openid", "offline_access"]),

  SLESS_DATABASE_URL: z.string().optional(),
  SLESS_HISTORY_DAYS: whole(1).default(7),
  SLESS_HISTORY_MB: whole(1).default(50),
  SLESS_AUDIT_DAYS: whole(1).default(365),
  REAPER_INTERVAL: period.default(300_000),
  NAMESPACE_TTL_DAYS: whole(0).default(30),

  SLESS_UPLOAD_DIR: z.string().optional(),
  SLESS_S3_BUCKET: z
    .string()
    .regex(/^[\w.-]+$/, "must be a bucket's name, with no path")
    .optional(),
  SLESS_S3_ENDPOINT: baseUrl.optional(),
  SLESS_S3_REGION: z.string().default("us-east-1"),
  SLESS_S3_ACCESS_KEY: z.string().trim().optional(),
  SLESS_S3_SECRET_KEY: z.string().trim().optional(),

  SLESS_REVIEW_URL: baseUrl.optional(),
  SLESS_REVIEW_MODEL: z.string().optional(),
  SLESS_REVIEW_KEY: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be printable ASCII, with no spaces")
    .optional(),
  SLESS_REVIEW_MODE: z.enum(["enforce", "report"], "must be enforce or report").default("enforce"),
  SLESS_REVIEW_EXEMPT: words.default([]),
  // Providers wait a minute for a write.
  SLESS_REVIEW_TIMEOUT: period
    .refine((milliseconds) => milliseconds <= 50_000, "must be at most 50s")
    .default(20_000),
  SLESS_REVIEW_MAX_KB: whole(1).default(64),

  SLESS_RABBITMQ_URL: brokerUrl.optional(),
  SLESS_MAX_QUEUES: whole(0).default(20),
  SLESS_MAX_QUEUE_LENGTH: whole(1).default(10_000),
  SLESS_MAX_MESSAGE_KB: whole(1).max(10_240, "must be at most 10240").default(256),

  SLESS_DRIVER: z.enum(["fission", "pods"], "must be fission or pods").default("fission"),
  SLESS_REGISTRY: z
    .string()
    .regex(
      /^(localhost|[\w-]*[.:][\w.:-]+)(\/[a-z0-9._-]+)*$/,
      "must be a host and a path, such as registry.example.com/sless",
    )
    .refine(
      (registry) => !/^([\w-]+\.)?docker\.io$/.test(registry),
      "must name an account, such as docker.io/acme",
    )
    .optional(),
  SLESS_REGISTRY_INSECURE: flag.default(false),
  SLESS_REGISTRY_PUSH_LOGIN: login.optional(),
  SLESS_REGISTRY_PULL_LOGIN: login.optional(),
  SLESS_NODE_IMAGE: z.string().optional(),
  SLESS_PYTHON_IMAGE: z.string().optional(),
  SLESS_GO_IMAGE: z.string().optional(),
  SLESS_PHP_IMAGE: z.string().optional(),
  SLESS_RUBY_IMAGE: z.string().optional(),
  SLESS_PERL_IMAGE: z.string().optional(),
  SLESS_CRANE_IMAGE: z.string().default("gcr.io/go-containerregistry/crane:debug"),
  SLESS_BUILD_NAMESPACE: z.string().refine(isDnsLabel, "must be a DNS label").default("sless-builds"),
  SLESS_BUILD_CONCURRENCY: whole(1).default(4),
  SLESS_NPM_REGISTRY: url.optional(),
  SLESS_PIP_INDEX_URL: url.optional(),
  SLESS_GO_PROXY: url.optional(),
  SLESS_COMPOSER_REPOSITORY: url.optional(),
  SLESS_GEM_MIRROR: url.optional(),
  SLESS_SWEEP_AFTER: period.default(3_600_000),
  SLESS_IDLE_TIMEOUT: period
    .refine((milliseconds) => milliseconds >= 5000, "must be at least 5s")
    .default(120_000),
  SLESS_INGRESS_HOST: z.hostname("must be a host's name").optional(),
  SLESS_INGRESS_CLASS: z.string().optional(),

  FISSION_ROUTER_URL: baseUrl.optional(),
  FISSION_ROUTER_INTERNAL_URL: baseUrl.optional(),
  FISSION_STORAGESVC_URL: baseUrl.optional(),
  FISSION_EXECUTOR_URL: baseUrl.optional(),
  SLESS_ROUTER_USERNAME: z.string().optional(),
  SLESS_ROUTER_PASSWORD: z.string().optional(),
  SLESS_METRICS_PORT: port.optional(),
  SLESS_REPLICAS: whole(1).default(1),
  SLESS_DRAIN_DELAY: duration.default(5000),
  SLESS_DRAIN_TIMEOUT: duration.default(20_000),
});

const companions = [
  ["SLESS_JWKS_URL", "SLESS_TOKEN_ISSUER"],
  ["SLESS_JWKS_URL", "SLESS_TOKEN_AUDIENCE"],
  ["SLESS_OIDC_CLIENT_ID", "SLESS_TOKEN_ISSUER"],
  ["SLESS_ACME_EMAIL", "SLESS_ACME_URL"],
  ["SLESS_ROUTER_USERNAME", "SLESS_ROUTER_PASSWORD"],
  ["SLESS_ROUTER_PASSWORD", "SLESS_ROUTER_USERNAME"],
  ["SLESS_S3_BUCKET", "SLESS_S3_ENDPOINT"],
  ["SLESS_S3_BUCKET", "SLESS_S3_ACCESS_KEY"],
  ["SLESS_S3_BUCKET", "SLESS_S3_SECRET_KEY"],
  ["SLESS_S3_ENDPOINT", "SLESS_S3_BUCKET"],
  ["SLESS_REGISTRY_PUSH_LOGIN", "SLESS_REGISTRY_PULL_LOGIN"],
  ["SLESS_REVIEW_URL", "SLESS_REVIEW_MODEL"],
  ["SLESS_REVIEW_MODEL", "SLESS_REVIEW_URL"],
] as const;

const schema = fields.superRefine((settings, context) => {
  for (const [given, needed] of companions) {
    if (settings[given] && !settings[needed])
      context.addIssue({ code: "custom", path: [needed], message: `is required with ${given}` });
  }
  for (const needed of ["SLESS_REGISTRY", "SLESS_S3_BUCKET"] as const) {
    if (settings.SLESS_DRIVER === "pods" && !settings[needed])
      context.addIssue({ code: "custom", path: [needed], message: "is required with SLESS_DRIVER=pods" });
  }
});

/** settings-reference.ts describes each of these. */
export const settingSchemas = fields.shape;

export const settingNames: string[] = Object.keys(settingSchemas);

export type Settings = z.infer<typeof schema>;

/** A variable that is empty counts as unset. A bad one is named. */
export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  return validated(
    schema,
    pickBy(environment, (value) => value?.trim()),
  );
}

export function bodyLimitOf(settings: Settings): SizeLimit {
  return { bytes: settings.SLESS_MAX_BODY_MB * MB, setting: "SLESS_MAX_BODY_MB" };
}

export function policyOf(settings: Settings): TenantPolicy {
  return {
    allowedImages: settings.SLESS_ALLOWED_IMAGES,
    hasTenantImages: settings.SLESS_DRIVER === "pods",
    maxMemoryMb: settings.SLESS_MAX_MEMORY_MB,
    maxInlineBytes: settings.SLESS_MAX_INLINE_MB * MB,
    maxEnvBytes: settings.SLESS_MAX_ENV_KB * 1024,
    archiveLimits: {
      zippedBytes: settings.SLESS_MAX_ARCHIVE_MB * MB,
      unpackedBytes: settings.SLESS_MAX_UNPACKED_MB * MB,
      files: settings.SLESS_MAX_ARCHIVE_FILES,
    },
  };
}
