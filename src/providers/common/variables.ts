// A function's environment variables, plain and secret.
import { variableNameComplaint } from "#fission/deploy/simple-functions.ts";
import * as tf from "#terraform/index.ts";
import { quoting } from "./validators.ts";

const validateKey = quoting(variableNameComplaint);
const value = tf.element.string({
  validate: (text) => (text.includes("\0") ? "It must not hold a NUL character." : undefined),
});

export const variableAttributes = {
  env_vars: tf.map("Environment variables.", value, { validateKey }),
  secret_env_vars: tf.map("Environment variables that are never shown or read back.", value, {
    validateKey,
    sensitive: true,
  }),
};

type Variables = tf.State<typeof variableAttributes>;
type Context = tf.ResourceContext<unknown>;

export function validateVariables(
  { env_vars, secret_env_vars }: tf.Planned<typeof variableAttributes>,
  report: tf.Report,
): void {
  for (const name of Object.keys(env_vars ?? {})) {
    if (Object.hasOwn(Object(secret_env_vars), name))
      report.error("Duplicate variable", `${name} is in secret_env_vars too.`, ["env_vars", name]);
  }
}

/** Notes that this revision holds the values that are about to reach the state. */
export function rememberSecrets({ revision }: { revision: string }, { privateState }: Context): void {
  privateState.secretsRevision = revision;
}

/** The values cannot be read back, so blanks stand in for any that Terraform did not put there. */
export function secretsState(
  { names, revision }: { names: string[]; revision: string },
  state: Variables,
  { privateState }: Context,
): Variables["secret_env_vars"] {
  if (revision === privateState.secretsRevision) return state.secret_env_vars;
  return Object.fromEntries(names.map((name) => [name, ""]));
}
