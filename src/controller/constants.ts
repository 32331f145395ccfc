// Apart from the schemas, so that the provider has them without loading zod.

export const defaults = {
  memoryMb: 128,
  timeoutSec: 30,
  buildTimeoutSec: 300,
  replicas: 1,
  entrypoint: "handler.handle",
  maxRetries: 5,
} as const;

export const runtimes = ["nodejs", "nodejs20", "nodejs22", "python", "python3.11"] as const;

export const triggerTypes = ["http", "cron", "queue"] as const;

export const LONGEST_EVENT_BYTES = 64 * 1024;
export const MOST_REPLICAS = 100;
export const MOST_RETRIES = 20;
export const LONGEST_BUILD_SEC = 3600;
