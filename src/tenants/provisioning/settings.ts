import { isIP } from "node:net";
import { z } from "zod";
import { parseDestination } from "#support/destination.ts";
import { parseDuration } from "#support/duration.ts";
import { isDnsLabel } from "#support/names.ts";
import {
  amountOf,
  DEFAULT_KEPT_VERSIONS,
  defaultContainer,
  defaultQuota,
  type Quota,
  quantity,
  type Resources,
} from "#tenants/quota.ts";

const name = z.string().refine((text) => isDnsLabel(text), "must be a DNS label");
const count = z
  .string()
  .regex(/^\d{1,9}$/, "must be a whole number")
  .transform(Number);
const positive = quantity.refine((text) => amountOf(text) > 0, "must be more than 0");
export const duration = z
  .string()
  .transform(parseDuration)
  .pipe(z.number("must be a duration, such as 45s or 5m"));
export const words = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const cidr = z.union([z.cidrv4(), z.cidrv6()]);

export function isCidr(text: string): boolean {
  return cidr.safeParse(text).success;
}

const destinations = words.refine(
  (entries) => entries.every((entry) => parseDestination(entry) || isDnsLabel(entry)),
  "must list addresses and CIDRs, such as 10.0.5.0/24, 10.0.5.7:5432 or [fd00::7]:5432, and names of namespaces",
);

/** To be spread into the schema of the server's environment variables. */
export const provisioningSettings = {
  FISSION_SYSTEM_NAMESPACE: name.default("fission"),
  SLESS_NAMESPACE: name.default("sless"),
  SLESS_SERVICE_ACCOUNT: name.default("sless"),
  SLESS_EGRESS_ALLOW: destinations.default([]),
  SLESS_CLUSTER_DNS: words
    .refine((entries) => entries.every((entry) => isIP(entry)), "must list addresses, such as 10.96.0.10")
    .default([]),
  SLESS_POD_SECURITY: z
    .enum(
      ["privileged", "baseline", "restricted", "none"],
      "must be privileged, baseline, restricted or none",
    )
    .optional(),
  SLESS_INTERNAL_PORT: count
    .refine((port) => port >= 1 && port <= 65_535, "must be from 1 to 65535")
    .optional(),
  SLESS_KEPT_VERSIONS: count
    .refine((kept) => kept >= 1 && kept <= 100, "must be from 1 to 100")
    .default(DEFAULT_KEPT_VERSIONS),
  SLESS_REGISTRATION_BATCH: duration.default(1000),
  SLESS_REGISTRATION_TIMEOUT: duration.default(45_000),
  SLESS_CONTAINER_REQUESTS_CPU: positive.default(defaultContainer.requestsCpu),
  SLESS_CONTAINER_REQUESTS_MEMORY: positive.default(defaultContainer.requestsMemory),
  SLESS_CONTAINER_LIMITS_CPU: positive.default(defaultContainer.limitsCpu),
  SLESS_CONTAINER_LIMITS_MEMORY: positive.default(defaultContainer.limitsMemory),
  SLESS_CONTAINER_MAX_CPU: positive.default("2"),
  SLESS_QUOTA_PODS: count.optional(),
  SLESS_QUOTA_PACKAGES: count.optional(),
  SLESS_QUOTA_REQUESTS_CPU: quantity.optional(),
  SLESS_QUOTA_REQUESTS_MEMORY: quantity.optional(),
  SLESS_QUOTA_LIMITS_CPU: quantity.optional(),
  SLESS_QUOTA_LIMITS_MEMORY: quantity.optional(),
};

export type ProvisioningSettings = z.infer<z.ZodObject<typeof provisioningSettings>> & {
  /** The most that a function may ask for, which the LimitRange must allow. */
  SLESS_MAX_MEMORY_MB: number;
};

export function containerOf(settings: ProvisioningSettings): Resources {
  return {
    requestsCpu: settings.SLESS_CONTAINER_REQUESTS_CPU,
    requestsMemory: settings.SLESS_CONTAINER_REQUESTS_MEMORY,
    limitsCpu: settings.SLESS_CONTAINER_LIMITS_CPU,
    limitsMemory: settings.SLESS_CONTAINER_LIMITS_MEMORY,
  };
}

/** The `defaults` of `Tenants`. */
export function quotaDefaultsOf(maxFunctions: number, settings: ProvisioningSettings): Quota {
  const overrides = {
    pods: settings.SLESS_QUOTA_PODS,
    packages: settings.SLESS_QUOTA_PACKAGES,
    requestsCpu: settings.SLESS_QUOTA_REQUESTS_CPU,
    requestsMemory: settings.SLESS_QUOTA_REQUESTS_MEMORY,
    limitsCpu: settings.SLESS_QUOTA_LIMITS_CPU,
    limitsMemory: settings.SLESS_QUOTA_LIMITS_MEMORY,
  };
  return defaultQuota(maxFunctions, overrides, containerOf(settings), settings.SLESS_KEPT_VERSIONS);
}
