export const executorTypes = ["poolmgr", "newdeploy", "container"] as const;

/** The most that Fission's webhook lets a Package hold inline. */
export const LITERAL_LIMIT_BYTES = 256 * 1024;

/** What Fission assumes at run time where a Function says nothing, or zero. Times are in seconds. */
export const functionDefaults = {
  specializationTimeout: 120,
  functionTimeout: 60,
  idleTimeout: 120,
  concurrency: 500,
  requestsPerPod: 1,
} as const;
