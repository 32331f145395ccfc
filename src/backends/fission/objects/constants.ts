export const httpMethods = [
  "GET",
  "HEAD",
  "POST",
  "PUT",
  "PATCH",
  "DELETE",
  "CONNECT",
  "OPTIONS",
  "TRACE",
] as const;
export type HttpMethod = (typeof httpMethods)[number];

/** Stands for every method in a function's settings. Fission's own objects have to list them. */
export const ANY_METHOD = "*";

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
