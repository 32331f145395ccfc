/** The contract between the deploy routine and the adapters in `runtimes/`. */

import { z } from "zod";
import type { InstallRecord } from "./build-order.ts";
import { type HandlerStyle, handlerStyles } from "./handler-styles.ts";

/** The key in a version's Secret that holds its `AdapterSettings` as JSON. */
export const SETTINGS_KEY = "sless.json";

/** A request with the probe key in this header gets a `ProbeAnswer`, and never reaches the handler. */
export const PROBE_HEADER = "x-sless-probe";

export interface AdapterSettings {
  format: 1;
  version: string;
  /** The version's. It and `invokerKey` are missing from the versions of release 0.1.20. */
  number?: number;
  invokerKey?: string;
  entrypoint: string;
  /** Set before the user's code loads. */
  env: Record<string, string>;
  probeKey: string;
  /** Set for the sless API, where a plain function has the style `event` and is named `handle`. */
  convention?: "event";
  /** Left out for `auto`. */
  style?: HandlerStyle;
  /** The function's details for a Lambda or Yandex context. Versions from release 0.1.20 lack them. */
  function?: { namespace: string; name: string; memoryMb: number; timeoutSec: number };
}

/** The folder, beside the adapter, that holds a build's script and all that the build adds but `node_modules`. */
export const BUILD_FOLDER = "sless_adapter.d";

/** The file in that folder in which a build leaves its `BuildReport`. Code that was not built may have none. */
export const BUILD_REPORT = "report.json";

export interface BuildReport {
  format: 1;
  /** The adapter passes these on in its `ProbeAnswer`. */
  warnings: string[];
  /** Node only: the JavaScript file, with a source map, that stands for each source file. Paths are relative. */
  compiled?: Record<string, string>;
  /** Node only: the major versions that the project allows. The adapter warns if it runs on another. */
  engines?: { source: string; range: string; majors: number[] };
  /** Left out if no later build may reuse the dependencies. */
  installed?: InstallRecord;
}

/** The part of the caller's path that the route took, as the caller spelled it, with no slash at its end. */
export const PREFIX_HEADER = "x-forwarded-prefix";

/**
 * The path as the caller escaped it, which Fission's router does not keep. An adapter uses it only if it
 * decodes to the same text as the path that arrived.
 */
export const RAW_PATH_HEADER = "x-sless-path";

/**
 * The sless API's calls are sent as this type, with the caller's own (or "") in the header. Stored versions of
 * release 0.1.20 need that, since their runtime would parse the body. An adapter undoes it before any style runs.
 */
export const EVENT_TYPE = "application/vnd.sless.event";
export const EVENT_TYPE_HEADER = "x-sless-content-type";

/**
 * From 1.24 Fission's internal router refuses CORS preflights, and strips `Access-Control-*` from answers. So those
 * headers cross it behind `CORS_PREFIX`. If a request has `CORS_HEADER`, the adapter takes the prefix off the
 * request's headers, and puts it on the answer's.
 */
export const CORS_HEADER = "x-sless-cors";
export const CORS_PREFIX = "x-sless-cors-";

/** Holds what a handler threw, percent-encoded. The gateway strips this header. */
export const ERROR_HEADER = "x-sless-error";

/**
 * An adapter tells what a handler threw, and of work after the answer, only to the invoker. A call is the invoker's if
 * it has the `invokerKey` in this header, or if the host has set this variable since nobody else can reach it.
 */
export const INVOKER_HEADER = "x-sless-invoker";
export const PRIVATE_HOST_VARIABLE = "SLESS_PRIVATE_HOST";

/** As `ERROR_HEADER`, but it is for the history alone, and changes nobody's answer. */
export const THROWN_HEADER = "x-sless-thrown";

/**
 * An answer whose call goes on working has a token in `WORKING_HEADER`. A request with that in `AWAIT_HEADER` is answered
 * with 204 when the work has ended, and with `THROWN_HEADER` if it failed. Another process answers 421.
 */
export const WORKING_HEADER = "x-sless-working";
export const AWAIT_HEADER = "x-sless-await";

/**
 * An adapter marks its output with a record separator, followed by one of these. `v3/ab12cd` is the version's number
 * and id, so that no text passes for a mark by chance. A call that has no usable id has `-`.
 *
 *     [v3/ab12cd]                       before the code loads
 *     [v3/ab12cd out <id>] text         one line of a call, on `out` or `err`
 *     [v3/ab12cd out <id> begins]       the stream is the call's, until the same with `ends`
 *
 * Only calls with `INVOKER_HEADER`, or on a private host, are marked. With this variable set to `off`, none is.
 */
export const LOG_IDS_VARIABLE = "SLESS_LOG_IDS";

export const loadErrorSchema = z.object({
  kind: z.enum(["syntax", "entrypoint", "dependency", "exception"]),
  message: z.string(),
  /** Relative to the function's folder. */
  file: z.string().optional(),
  line: z.number().int().optional(),
});

const MOST_WARNINGS = 10;
const LONGEST_WARNING = 1000;

/** What an adapter found as the code loaded. Adapters of release 0.1.20, and of other languages, report nothing. */
export const loadReportSchema = z.object({
  style: z.enum(handlerStyles).optional(),
  // Warnings are truncated, because the function's code could write them and they are stored in its objects.
  warnings: z
    .array(z.string())
    .transform((warnings) => warnings.slice(0, MOST_WARNINGS).map((text) => text.slice(0, LONGEST_WARNING)))
    .optional(),
});

export const probeAnswerSchema = loadReportSchema.extend({
  version: z.string(),
  error: loadErrorSchema.optional(),
});

export type LoadError = z.infer<typeof loadErrorSchema>;
export type LoadReport = z.infer<typeof loadReportSchema>;
export type ProbeAnswer = z.infer<typeof probeAnswerSchema>;
