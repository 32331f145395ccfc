import { scheduleComplaint } from "#fission/cron.ts";
import {
  simpleFunctionDefaults as defaults,
  LONGEST_FUNCTION_NAME,
} from "#fission/deploy/simple-functions.ts";
import { languageNamed, languages } from "#fission/languages/index.ts";
import { codeAttributes } from "#providers/common/code.ts";
import { between, dnsLabel } from "#providers/common/validators.ts";
import { validateVariables, variableAttributes } from "#providers/common/variables.ts";
import { identityAttributes } from "#providers/fission/identity.ts";
import * as tf from "#terraform/index.ts";
import { validateScale } from "./compute.ts";
import { invokeUrl, methods, routePath } from "./http-trigger.ts";

const runtimes = languages.flatMap(({ name, aliases }) => [name, ...aliases]);

export const schema = {
  ...identityAttributes,
  name: tf.string("The function's name.", {
    required: true,
    replaces: true,
    validate: dnsLabel(LONGEST_FUNCTION_NAME),
  }),
  runtime: tf.choice("The language.", runtimes, {
    required: true,
    equal: (a, b) => languageNamed(a) === languageNamed(b),
  }),
  code_dir: tf.string('The directory with the code. After an import, `""` keeps the deployed code.', {
    required: true,
  }),
  ...codeAttributes,
  entrypoint: tf.string("The handler, such as `main.handler`. It is detected unless given."),
  url: tf.string("The path at which it answers. Without one it has no route.", routePath),
  methods,
  schedule: tf.string(
    "When to call it, as a cron expression. In UTC, unless it starts with `CRON_TZ=<zone>`.",
    { validate: scheduleComplaint },
  ),
  private: tf.bool("Whether callers need the owner's token. Only on a platform.", { default: false }),
  ...variableAttributes,
  memory_mb: tf.integer("The most memory that one pod may use.", {
    default: defaults.memoryMb,
    validate: between(32),
  }),
  timeout_sec: tf.integer("Seconds that a call may take.", {
    default: defaults.timeoutSec,
    validate: between(1),
  }),
  min_scale: tf.integer("Pods that are always running. With 0 it sleeps when idle.", {
    default: defaults.minScale,
    validate: between(0),
  }),
  max_scale: tf.integer("The most pods. Each takes many calls at once.", {
    default: defaults.maxScale,
    validate: between(1),
  }),
  ttl: tf.integer(
    "Seconds, from when it is set, until the function is removed; it is then planned again. Only on a platform.",
    {
      validate: between(1, 315_360_000),
    },
  ),
  verify: tf.choice(
    "Whether to check that new code loads before it serves. `auto` does wherever there is a router.",
    ["auto", "always", "never"],
    {
      default: "auto",
    },
  ),
  invoke_url: invokeUrl,
  status: tf.string("`building`, `succeeded` or `failed`.", { computed: true, stable: true }),
  expires_at: tf.string("When the `ttl` ends.", { computed: true, stable: true }),
};

export function validate(config: tf.Planned<typeof schema>, report: tf.Report): void {
  const { url, methods } = config;
  validateScale(config, report);
  validateVariables(config, report);
  if (url === null && tf.isKnown(methods) && methods.join() !== "GET")
    report.warn("methods is ignored", "There is no url.", "methods");
}
