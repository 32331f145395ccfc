import { defaults, LONGEST_EVENT_BYTES, runtimes } from "#controller/constants.ts";
import { keysInScope, settings } from "#functions/settings.ts";
import { between } from "#providers/common/validators.ts";
import { programAttributes, validateProgram } from "#providers/sless/function-attributes.ts";
import { identityAttributes, objectName } from "#providers/sless/lifecycle.ts";
import { parseJson } from "#support/json.ts";
import * as tf from "#terraform-plugin/index.ts";

export const DEFAULT_WAIT_SEC = 300;

export const schema = {
  ...identityAttributes,
  function_ref: tf.string(
    "The name of the function or service to run. Set either this or `runtime`. Switching from one to the other replaces the job.",
    { validate: objectName },
  ),
  runtime: tf.choice(
    "The language of the job's own code. A job with its own code cannot have the same name as a function.",
    runtimes,
  ),
  ...programAttributes,
  timeout_sec: tf.integer("The timeout of the run, in seconds.", {
    default: defaults.timeoutSec,
    validate: between(1),
  }),
  run_id: tf.integer("Raise this number to run the job once more. No other change runs it, and 0 skips it.", {
    default: 0,
    validate: between(0, Number.MAX_SAFE_INTEGER),
  }),
  event_json: tf.string("The event that the handler gets, as JSON.", {
    default: "{}",
    validate: validateEvent,
  }),
  wait_timeout_sec: tf.integer("How many seconds the apply waits for any build and the run together.", {
    default: DEFAULT_WAIT_SEC,
    validate: between(1),
  }),
  phase: tf.string(
    "`Pending`, `Skipped`, `Running`, `Succeeded` or `Failed`. Unless it is `Skipped` or `Succeeded`, the next plan shows a change.",
    { computed: true, stable: true },
  ),
  job_message: tf.string("The handler's result, as compact JSON.", { computed: true, stable: true }),
};

type Config = tf.Planned<typeof schema>;

const ownCodeOnly = [
  "runtime",
  ...keysInScope("version").map((key) => settings[key].name),
  "on_failure",
  "source_dir",
  "code_path",
  "excludes",
  "code_hash",
  "env_vars",
  "secret_env_vars",
  "build_env_vars",
  "build_timeout_sec",
] as const;

export function validate(config: Config, report: tf.Report): void {
  const { function_ref, runtime, timeout_sec, wait_timeout_sec } = config;
  validateProgram(config, report);
  if (function_ref === null && runtime === null)
    report.error("Nothing to run", "Give function_ref, or runtime and code.", "function_ref");
  if (typeof function_ref === "string") {
    for (const name of ownCodeOnly.filter((name) => isGiven(config, name)))
      report.error(`Unexpected ${name}`, `The job runs ${function_ref} as that is configured.`, name);
  }
  if (tf.isKnown(timeout_sec) && tf.isKnown(wait_timeout_sec) && timeout_sec > wait_timeout_sec) {
    const detail = `The run may take ${timeout_sec}s, but the apply fails after ${wait_timeout_sec}s.`;
    report.warn("wait_timeout_sec is short", detail, "wait_timeout_sec");
  }
}

function isGiven(config: Config, name: (typeof ownCodeOnly)[number]): boolean {
  const value = config[name];
  if (value === null || value === tf.UNKNOWN) return false;
  return typeof value === "object" ? Object.keys(value).length > 0 : value !== schema[name].default;
}

function validateEvent(text: string): string | undefined {
  if (Buffer.byteLength(text) > LONGEST_EVENT_BYTES)
    return `It must be at most ${LONGEST_EVENT_BYTES / 1024} KB.`;
  return parseJson(text) === undefined ? "It must be valid JSON. jsonencode() writes that." : undefined;
}
