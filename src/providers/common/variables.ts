// A function's environment variables, plain and secret, and those of its build.
import { isDeepStrictEqual } from "node:util";
import { validateVariableName } from "#functions/settings.ts";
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

export type SecretAttribute = Exclude<keyof Variables, "env_vars">;

/** Where the private state has the revision whose values are in the state. */
const REVISIONS = { secret_env_vars: "secretsRevision", build_env_vars: "buildSecretsRevision" } as const;

/** The attributes whose plan still has the blanks of `secretsState`, as under `ignore_changes`. Those must not be written. */
export function unknownSecrets(
  { planned, prior }: { planned: Variables; prior?: Variables },
  { privateState }: Context,
): SecretAttribute[] {
  return (Object.keys(REVISIONS) as SecretAttribute[]).filter(
    (attribute) =>
      privateState[REVISIONS[attribute]] === undefined &&
      Object.values(planned[attribute] ?? {}).includes("") &&
      isDeepStrictEqual(planned[attribute], prior?.[attribute]),
  );
}

/** Notes that these revisions hold the values that are about to reach the state. */
export function rememberSecrets(
  { secrets, buildSecrets }: SecretRecords,
  { privateState }: Context,
  unknown: SecretAttribute[],
): void {
  privateState.secretsRevision = secrets.revision;
  privateState.buildSecretsRevision = buildSecrets?.revision ?? "";
  for (const attribute of unknown) delete privateState[REVISIONS[attribute]];
}

/** The values cannot be read back, so blanks stand in for any that Terraform did not put there. */
export function secretsState(
  { secrets, buildSecrets = { names: [], revision: "" } }: SecretRecords,
  state: Variables,
  { privateState }: Context,
): Omit<Variables, "env_vars"> {
  function valuesOf(
    attribute: SecretAttribute,
    { names, revision }: SecretsRecord,
  ): Variables[SecretAttribute] {
    if (revision === privateState[REVISIONS[attribute]]) return state[attribute];
    delete privateState[REVISIONS[attribute]];
    return Object.fromEntries(names.map((name) => [name, ""]));
  }
  return {
    secret_env_vars: valuesOf("secret_env_vars", secrets),
    build_env_vars: valuesOf("build_env_vars", buildSecrets),
  };
}
