import { codeAttributes, keptExcludes } from "#providers/common/code.ts";
import { pathAttributes } from "#providers/common/code-paths.ts";
import { dnsLabel } from "#providers/common/validators.ts";
import { identityAttributes } from "#providers/fission/identity.ts";
import * as tf from "#terraform-plugin/index.ts";

export const schema = {
  ...identityAttributes,
  environment: tf.string("The Environment that builds and runs it.", {
    required: true,
    validate: dnsLabel(),
  }),
  ...pathAttributes,
  ...codeAttributes,
  excludes: keptExcludes,
  code_hash: tf.string(`${codeAttributes.code_hash.description} It is then built and deployed again.`),
  build_command: tf.string(
    "What the builder runs in place of its default. It is split at spaces, with no shell.",
  ),
  build: tf.bool(
    "Whether the code goes through the builder. Unless given: if there is a `build_command`, or the Environment has a builder and the code has dependencies.",
    { optional: true, computed: true, stable: true },
  ),
  build_status: tf.string(
    "`succeeded`, or `none` where nothing was built. One that is `failed` or `interrupted` is planned again.",
    { computed: true },
  ),
  build_log: tf.string("What the builder printed.", { computed: true }),
};
