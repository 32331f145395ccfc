import { codeAttributes, keptExcludes } from "#providers/common/code.ts";
import { pathAttributes } from "#providers/common/code-paths.ts";
import { dnsLabel } from "#providers/common/validators.ts";
import { identityAttributes } from "#providers/fission/identity.ts";
import * as tf from "#terraform-plugin/index.ts";

export const schema = {
  ...identityAttributes,
  environment: tf.string("The Environment that builds and runs the code.", {
    required: true,
    validate: dnsLabel(),
  }),
  ...pathAttributes,
  ...codeAttributes,
  excludes: keptExcludes,
  code_hash: tf.string(`${codeAttributes.code_hash.description} It is then built and deployed again.`),
  build_command: tf.string(
    "The command that the builder runs instead of its default. It is split at spaces, and is not run by a shell.",
  ),
  build: tf.bool(
    "Whether to build the code. By default it is built if `build_command` is set, or if the Environment has a builder and the code has dependencies.",
    { optional: true, computed: true, stable: true },
  ),
  build_status: tf.string(
    "`succeeded`, or `none` if nothing was built. If it is `failed` or `interrupted`, the next plan shows a change.",
    { computed: true },
  ),
  build_log: tf.string("What the builder printed.", { computed: true }),
};
