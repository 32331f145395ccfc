/** The contract between the deploy routine and the adapters in `runtimes/`. */

import { z } from "zod";

/** The key in a version's Secret that holds its `AdapterSettings` as JSON. */
export const SETTINGS_KEY = "sless.json";

/** A request with the probe key in this header gets a `ProbeAnswer`, and never reaches the handler. */
export const PROBE_HEADER = "x-sless-probe";

export interface AdapterSettings {
  format: 1;
  version: string;
  entrypoint: string;
  /** Set before the user's code loads. */
  env: Record<string, string>;
  probeKey: string;
  /** Node and Python only: the handler takes the JSON body, and its result is answered as JSON. */
  convention?: "event";
}

/** An event is sent as this type, which no runtime parses, with the caller's own in the header. */
export const EVENT_TYPE = "application/vnd.sless.event";
export const EVENT_TYPE_HEADER = "x-sless-content-type";

/** Holds what an event's handler threw, percent-encoded. The gateway passes no such header on. */
export const ERROR_HEADER = "x-sless-error";

export const loadErrorSchema = z.object({
  kind: z.enum(["syntax", "entrypoint", "dependency", "exception"]),
  message: z.string(),
  /** Relative to the function's folder. */
  file: z.string().optional(),
  line: z.number().int().optional(),
});

export const probeAnswerSchema = z.object({ version: z.string(), error: loadErrorSchema.optional() });

export type LoadError = z.infer<typeof loadErrorSchema>;
export type ProbeAnswer = z.infer<typeof probeAnswerSchema>;

/** For the function's owner, such as "main.py, line 3: SyntaxError: invalid syntax". */
export function describeLoadError({ file, line, message }: LoadError): string {
  if (file === undefined) return message;
  return line === undefined ? `${file}: ${message}` : `${file}, line ${line}: ${message}`;
}
