import type { ArchiveLimits } from "#bundle/index.ts";
import { parseTemplate, validatePath } from "#functions/path-template.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { NO_BROKER } from "#queue/queues.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** What an installation lets its tenants ask for. */
export interface TenantPolicy {
  /** Patterns in which `*` stands for any part of one name. Any tag or digest of a match is allowed. */
  allowedImages: string[];
  /** Set where the pods driver makes images of tenants' code. */
  hasTenantImages?: boolean;
  maxMemoryMb: number;
  maxEnvBytes: number;
  maxInlineBytes: number;
  archiveLimits: ArchiveLimits;
  /** Set where there is no broker. */
  lacksQueues?: boolean;
}

/** Something that a tenant may not ask for. */
export interface Refusal {
  field: string;
  reason: string;
}

export function refuse(refusals: Refusal[]): void {
  if (refusals.length === 0) return;
  throw new Problem(
    "forbidden",
    refusals.map(({ field, reason }) => aboutField(field, reason)),
  );
}

export function refusalIf(field: string, reason: string | false | undefined): Refusal[] {
  return reason ? [{ field, reason }] : [];
}

/** A repository that is named after a tenant, or the id under which a node has cached an image. */
function isTenantsImage(image: string): boolean {
  return /\/[\w.-]*[0-9a-f]{16}(:[\w.-]+)?(@|$)|^(sha256:)?[0-9a-f]+$/.test(image);
}

export function validateImage(
  image: string,
  { allowedImages, hasTenantImages }: TenantPolicy,
): string | undefined {
  // A node runs what it has cached with no login, so no pattern may let a function's image in.
  if (hasTenantImages && isTenantsImage(image)) return say("image_is_functions", { image });
  const repository = image.replace(/@sha256:[0-9a-f]{64}$/, "").replace(/:[\w][\w.-]*$/, "");
  const matches = (pattern: string): boolean => {
    const expression = new RegExp(`^${pattern.split("*").map(RegExp.escape).join("[\\w.-]*")}$`);
    return expression.test(repository) || expression.test(image);
  };
  return allowedImages.some(matches)
    ? undefined
    : say("image_not_allowed", { image, choices: allowedImages.join(", ") });
}

// A class of plain characters with a count. It cannot match a slash, so it cannot backtrack far.
const SIMPLE_PATTERN =
  /^(\\[dw]|\[(?:[A-Za-z0-9]-[A-Za-z0-9]|\\[dw.-]|[\w.])+-?\]|\[\^\/\])([+*]|\{\d{1,2}(,\d{0,2})?\})$/;

/** All tenants share one router, so a path may hold no pattern that is costly to match. */
export function validateTenantPath(path: string): string | undefined {
  const complaint = validatePath(path);
  if (complaint) return complaint;
  const parts = parseTemplate(path) ?? [];
  const outline = parts.map((part) => ("text" in part ? part.text : "{}")).join("");
  if (/\{\}[^/]*\{\}/.test(outline)) return say("path_several_variables");
  const last = parts.at(-1);
  const costly = parts.some((part) => {
    if ("text" in part || part.pattern === undefined) return false;
    return !SIMPLE_PATTERN.test(part.pattern) && !(part === last && /^\.[*+]$/.test(part.pattern));
  });
  return costly ? say("path_complex_regex") : undefined;
}

const FISSION_LABELS = /^(managed|owner|executorType|executorInstanceId|(function|environment|env)[A-Z]\w*)$/;
const RESERVED_DOMAINS = /(^|\.)(sless\.io|fission\.io|k8s\.io|kubernetes\.io)\//;
const LONGEST_LABEL_KEY = 200;

export function labelRefusals(field: string, labels: Record<string, string> = {}): Refusal[] {
  return Object.keys(labels).flatMap((key) => {
    const reserved =
      FISSION_LABELS.test(key) || (RESERVED_DOMAINS.test(key) && !key.startsWith("app.kubernetes.io/"));
    return [
      ...refusalIf(`${field}.${key}`, reserved && say("label_reserved")),
      ...refusalIf(`${field}.${key}`, key.length > LONGEST_LABEL_KEY && say("label_key_too_long")),
    ];
  });
}

export function validateMemory(megabytes: number, { maxMemoryMb }: TenantPolicy): string | undefined {
  return megabytes > maxMemoryMb ? say("memory_past_limit", { limit: maxMemoryMb }) : undefined;
}

const LONGEST_CALL_SEC = 3600;

export function validateTimeout(seconds = 0): string | undefined {
  return seconds > LONGEST_CALL_SEC ? say("timeout_past_limit", { limit: LONGEST_CALL_SEC }) : undefined;
}

export function admitSettings(
  { route, labels, memoryMb = 0, timeoutSec, env, secretEnv, buildEnv, async }: Partial<FunctionSpec>,
  policy: TenantPolicy,
): void {
  const envBytes = Buffer.byteLength(
    [env, secretEnv, buildEnv].flatMap((variables = {}) => Object.entries(variables).flat()).join(""),
  );
  if (envBytes > policy.maxEnvBytes) {
    const limit = say("variables_limit", { size: policy.maxEnvBytes / 1024 });
    throw new Problem("too_large", aboutField("env", say("variables_too_large", { bytes: envBytes, limit })));
  }
  refuse([
    ...refusalIf("route", route && validateTenantPath(route.url)),
    ...refusalIf("timeout_sec", validateTimeout(timeoutSec)),
    ...refusalIf("memory_mb", validateMemory(memoryMb, policy)),
    ...refusalIf("async", async && policy.lacksQueues && NO_BROKER),
    ...labelRefusals("labels", labels),
  ]);
}
