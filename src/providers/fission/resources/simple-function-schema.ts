import { ANY_METHOD, validateFunctionUrl } from "#functions/function-route.ts";
import { httpMethods } from "#functions/route.ts";
import { LONGEST_FUNCTION_NAME, settingKeys } from "#functions/settings.ts";
import { unusableBuildSettings } from "#languages/build-plan.ts";
import { type Language, languageNamed, languages } from "#languages/index.ts";
import { forServers } from "#languages/servers/language.ts";
import { codeAttributes, keptExcludes } from "#providers/common/code.ts";
import {
  appUrl,
  detectedHandlerStyle,
  settingAttributes,
  validateStyle,
} from "#providers/common/settings.ts";
import { anyMethodAlone, dnsLabel, notEmpty, quoting } from "#providers/common/validators.ts";
import { validateVariables, variableAttributes } from "#providers/common/variables.ts";
import { identityAttributes } from "#providers/fission/identity.ts";
import * as tf from "#terraform-plugin/index.ts";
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
  excludes: keptExcludes,
  ...settingAttributes(settingKeys),
  detected_handler_style: detectedHandlerStyle,
  url: tf.string(
    "The URL path that calls the function. A path that ends in `/*` also matches every path below it, which an app needs. If it is not set, the function has no route.",
    { validate: quoting(validateFunctionUrl) },
  ),
  methods: tf.list(
    'The HTTP methods that the route accepts, or `["*"]` for all. The default is `["*"]` if `url` ends in `/*`, and otherwise `["GET"]`.',
    method,
    {
      optional: true,
      computed: true,
      stable: true,
      validate: [notEmpty, anyMethodAlone],
      equal: sameMethods,
    },
  ),
  ...variableAttributes,
  verify: tf.choice(
    "Whether to check that new code loads before it serves. `auto` checks if the provider can reach a router.",
    ["auto", "always", "never"],
    {
      default: "auto",
    },
  ),
  invoke_url: invokeUrl,
  app_url: appUrl,
  version: tf.integer("The number of the version that is serving.", { computed: true }),
  status: tf.string("`building`, `succeeded` or `failed`.", { computed: true, stable: true }),
  expires_at: tf.string("When the function will be deleted because of its `ttl`.", {
    computed: true,
    stable: true,
  }),
};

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
  // A start_command that is not known yet may be one.
  for (const [name, complaint] of unusableBuildSettings(
    config.start_command ? forServers(language) : language,
  )) {
    const value = config[name] ?? "";
    const isGiven =
      value !== tf.UNKNOWN && (typeof value === "string" ? value : Object.keys(value)).length > 0;
    if (isGiven) report.error(`Unexpected ${name}`, `It ${complaint}.`, name);
  }
}
