import { validateFunctionUrl } from "#backends/fission/function-route.ts";
import { ANY_METHOD, httpMethods } from "#backends/fission/objects/constants.ts";
import { simpleFunctionDefaults as defaults, LONGEST_FUNCTION_NAME } from "#functions/deploy-request.ts";
import { type Language, languageNamed, languages } from "#languages/index.ts";
import { codeAttributes } from "#providers/common/code.ts";
import { handlerAttributes, validateStyle } from "#providers/common/handler.ts";
import { between, dnsLabel, notEmpty, quoting } from "#providers/common/validators.ts";
import { validateVariables, variableAttributes } from "#providers/common/variables.ts";
import { identityAttributes } from "#providers/fission/identity.ts";
import * as tf from "#terraform-plugin/index.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { validateScale } from "./compute.ts";
import { invokeUrl, sameMethods } from "./http-trigger.ts";

const runtimes = languages.flatMap(({ name, aliases }) => [name, ...aliases]);

const method = tf.element.choice([...httpMethods, ANY_METHOD]);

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
  ...handlerAttributes,
  url: tf.string(
    "The path at which it answers. One that ends in `/*` takes all paths below it too, as an app needs. Without one it has no route.",
    { validate: quoting(validateFunctionUrl) },
  ),
  methods: tf.list(
    'The HTTP methods that the route takes, or `["*"]` for all. Unless given, it is that for a `url` that ends in `/*`, and `["GET"]` for any other.',
    method,
    {
      optional: true,
      computed: true,
      stable: true,
      validate: [notEmpty, anyMethodAlone],
      equal: sameMethods,
    },
  ),
  schedule: tf.string(
    "When to call it, as a cron expression. In UTC, unless it starts with `CRON_TZ=<zone>`.",
    { validate: validateSchedule },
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

function anyMethodAlone(methods: string[]): string | undefined {
  return methods.length > 1 && methods.includes(ANY_METHOD)
    ? 'Give "*" alone, or a list of methods.'
    : undefined;
}

export function validate(config: tf.Planned<typeof schema>, report: tf.Report): void {
  const { runtime, url, methods } = config;
  validateScale(config, report);
  validateVariables(config, report);
  const language = tf.isKnown(runtime) ? languageNamed(runtime) : undefined;
  if (language) validateForLanguage(language, config, report);
  if (url === null && methods !== null && tf.isKnown(methods) && methods.join() !== "GET")
    report.warn("methods is ignored", "There is no url.", "methods");
}

function validateForLanguage(language: Language, config: tf.Planned<typeof schema>, report: tf.Report): void {
  validateStyle(language, config.handler_style, report);
  if (language.buildScript) return;
  for (const name of ["build_command", "build_env_vars"] as const) {
    const value = config[name] ?? "";
    const isGiven =
      value !== tf.UNKNOWN && (typeof value === "string" ? value : Object.keys(value)).length > 0;
    if (isGiven)
      report.error(`Unexpected ${name}`, `It is for Node and Python, and not for ${language.name}.`, name);
  }
}
