// Apart from the schemas, so that the provider has them without loading zod.

import { keysExcept, keysInScope } from "#functions/settings.ts";
import { DEFAULT_RETRIES } from "#triggers/defaults.ts";

export const defaults = {
  memoryMb: 128,
  timeoutSec: 30,
  buildTimeoutSec: 300,
  replicas: 1,

  maxRetries: DEFAULT_RETRIES,
} as const;

export const runtimes = [
  "nodejs",
  "nodejs20",
  "nodejs22",
  "python",
  "python3.11",
  "go",
  "php",
  "ruby",
  "perl",
] as const;

/** The settings that a job with code of its own has too. */
export const codeKeys = [...keysInScope("version"), "timeoutSec" as const, "onFailure" as const];
/** `replicas` stands for `maxScale`. */
export const workloadOnlyKeys = keysExcept(...codeKeys, "maxScale");
export const workloadKeys = keysExcept("maxScale");

/** A Service is always on unless it is told otherwise. */
export function defaultMinScale(isService: boolean): number {
  return isService ? 1 : 0;
}

export const triggerTypes = ["http", "cron", "queue"] as const;

export const LONGEST_EVENT_BYTES = 64 * 1024;
export const MOST_REPLICAS = 100;
export const MOST_RETRIES = 20;
export const LONGEST_BUILD_SEC = 3600;
