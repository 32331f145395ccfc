/** The contract between the pods driver and the base images in `runtimes/`. */
import { z } from "zod";

export const PORT = 8080;
export const USER = 65_532;
export const TASK_FOLDER = "/var/task";

/** Holds the tenant's layer, which is one encrypted archive. A pod unpacks it into the task's folder as it starts. */
export const LAYER_FOLDER = "/var/sless";
/** An image that holds a function's build cache has it there, encrypted. A build leaves a changed one in the other folder. */
export const CACHE_LAYER_FOLDER = "/var/sless-cache";
export const NEW_CACHE_FOLDER = "/var/sless-new-cache";
/** A pod finds the key there, as `key`. A build has it in the variable. */
export const KEY_FOLDER = "/secrets/image";
export const KEY_VARIABLE = "SLESS_IMAGE_KEY";

/** If a build's command makes this folder, the layer holds that instead of the task's. */
export const RESULT_FOLDER = "/tmp/.sless-result";

/** The exit code of a build that could not download its source. A failure of its command gives 1. */
export const CODE_UNREACHABLE = 75;

/** A runtime that takes one call at a time is replaced when a call lasts longer than this. */
export const TIMEOUT_VARIABLE = "SLESS_TIMEOUT_SEC";

/**
 * A request with this header is a call, even if its path is `/health`. It names the function as `SLESS_FUNCTION`
 * does, and a pod that has taken over another's address answers 421.
 */
export const CALL_HEADER = "x-sless-call";

/** Gives a single run the id under which it is recorded, which is its Job's name. */
export const REQUEST_ID_VARIABLE = "SLESS_REQUEST_ID";

/** Starts the line in which a single run prints its result. */
export const RESULT_MARK = "\x1esless-result ";

/** With this variable set, a pod that has loaded prints its `LoadReport` as JSON, after the mark and on one line. */
export const REPORT_VARIABLE = "SLESS_REPORT_LOAD";
export const REPORT_MARK = "\x1esless-loaded ";

export const runResult = z.object({
  /** The tenant's word, of which a Response is made. */
  status: z.int().min(200).max(599).catch(502),
  body: z.string(),
  /** Percent-encoded. */
  error: z.string().nullish(),
  durationMs: z.number(),
});
export type RunResult = z.infer<typeof runResult>;
