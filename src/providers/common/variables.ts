// A function's environment variables, plain and secret, and those of its build.

import { UNREAD, validateVariableName } from "#functions/settings.ts";
import { pickBy } from "#support/records.ts";
import * as tf from "#terraform-plugin/index.ts";
import { quoting, withoutNul } from "./validators.ts";

const validateKey = quoting(validateVariableName);
const value = tf.element.string({ validate: withoutNul });

export const variableAttributes = {
  env_vars: tf.map("Environment variables.", value, { validateKey }),
  secret_env_vars: tf.map("Environment variables that are never shown or read back.", value, {
    validateKey,
    sensitive: true,
  }),
  build_env_vars: tf.map(
    "Variables that only the build sees, such as a registry's token. They are never shown or read back.",
    value,
    { validateKey, sensitive: true },
  ),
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

/** What a platform tells of secret values. The revision changes whenever they do. */
interface SecretsRecord {
  names: string[];
  revision: string;
}

/** A function without build variables may have no record of them. */
export interface SecretRecords {
  secrets: SecretsRecord;
  buildSecrets?: SecretsRecord;
}

type SecretValues = Record<string, string>;

export function unreadNames(values: SecretValues | null): string[] {
  return Object.keys(pickBy(values ?? {}, (value) => value === UNREAD));
}

/** The planned values, and the names of those that must stay as they are deployed. */
export function secretsToSend({ secret_env_vars, build_env_vars }: Variables): {
  secret_env_vars: SecretValues;
  build_env_vars: SecretValues;
  keep?: Record<"secret_env_vars" | "build_env_vars", string[]>;
} {
  const known = (values: SecretValues | null): SecretValues =>
    pickBy(values ?? {}, (value) => value !== UNREAD);
  const keep = { secret_env_vars: unreadNames(secret_env_vars), build_env_vars: unreadNames(build_env_vars) };
  return {
    secret_env_vars: known(secret_env_vars),
    build_env_vars: known(build_env_vars),
    keep: Object.values(keep).flat().length > 0 ? keep : undefined,
  };
}

/** Notes that these revisions hold the values that are about to reach the state. */
export function rememberSecrets({ secrets, buildSecrets }: SecretRecords, { privateState }: Context): void {
  privateState.secretsRevision = secrets.revision;
  privateState.buildSecretsRevision = buildSecrets?.revision ?? "";
}

/** The values cannot be read back, so those in the state count only while their revision stands. */
export function secretsState(
  { secrets, buildSecrets = { names: [], revision: "" } }: SecretRecords,
  state: Variables,
  { privateState }: Context,
): Omit<Variables, "env_vars"> {
  function valuesOf(
    known: SecretValues | null,
    { names, revision }: SecretsRecord,
    key: string,
  ): SecretValues | null {
    if (revision === privateState[key]) return known;
    delete privateState[key];
    return Object.fromEntries(names.map((name) => [name, UNREAD]));
  }
  return {
    secret_env_vars: valuesOf(state.secret_env_vars, secrets, "secretsRevision"),
    build_env_vars: valuesOf(state.build_env_vars, buildSecrets, "buildSecretsRevision"),
  };
}
