// Code and all that it takes to run it, as functions, services and jobs have it.
import type { Bundle } from "#bundle/index.ts";
import { defaults, LONGEST_BUILD_SEC } from "#operator/constants.ts";
import type { JobView, WorkloadRequest, WorkloadView } from "#operator/wire.ts";
import { codeAttributes, codeState, loadCode, planCode } from "#providers/common/code.ts";
import {
  noCode,
  pathAttributes,
  plannedSource,
  sourceOf,
  validatePaths,
} from "#providers/common/code-paths.ts";
import { between } from "#providers/common/validators.ts";
import { secretsState, validateVariables, variableAttributes } from "#providers/common/variables.ts";
import * as tf from "#terraform/index.ts";
import type { Context } from "./api.ts";

export const programAttributes = {
  entrypoint: tf.string(`The handler, as \`file.function\`. \`${defaults.entrypoint}\` unless given.`, {
    validate: (text) => (text.length > 255 ? "It must be at most 255 characters." : undefined),
  }),
  ...pathAttributes,
  ...codeAttributes,
  ...variableAttributes,
  memory_mb: tf.integer("The most memory that one replica may use.", {
    default: defaults.memoryMb,
    validate: between(32),
  }),
  timeout_sec: tf.integer("Seconds that a call may take.", {
    default: defaults.timeoutSec,
    validate: between(1),
  }),
  build_timeout_sec: tf.integer("Seconds that building and starting new code may take.", {
    default: defaults.buildTimeoutSec,
    validate: between(1, LONGEST_BUILD_SEC),
  }),
};

type State = tf.State<typeof programAttributes>;
type Config = tf.Planned<typeof programAttributes>;

export function validateProgram(config: Config, report: tf.Report): void {
  validatePaths(config, report);
  validateVariables(config, report);
}

/** With no path, as after an import, the deployed code stays. */
export async function planProgram(
  config: Config,
  prior: State | null,
  context: Context,
): Promise<Partial<Config>> {
  const source = plannedSource(config);
  if (!source && !prior?.source_hash) throw noCode();
  const code = source && (await planCode(source, { config, prior }, context));
  const { source_dir, code_path } = prior && !code ? prior : config;
  return { source_dir, code_path, ...code };
}

export async function codeOf({
  planned,
  config,
}: {
  planned: State;
  config: State;
}): Promise<Bundle | undefined> {
  const source = sourceOf(config);
  return source && loadCode(source, planned);
}

export function programRequest(planned: State): Omit<WorkloadRequest, "runtime" | "replicas"> {
  const { entrypoint, memory_mb, timeout_sec, build_timeout_sec } = planned;
  const variables = { env_vars: planned.env_vars ?? {}, secret_env_vars: planned.secret_env_vars ?? {} };
  return { entrypoint, memory_mb, timeout_sec, build_timeout_sec, ...variables };
}

export function programState(view: WorkloadView | JobView, state: State, context: Context): Partial<State> {
  const { entrypoint, memory_mb, timeout_sec, build_timeout_sec, env_vars } = view;
  const secrets = { names: view.secret_env_names, revision: view.secrets_revision };
  return {
    entrypoint,
    memory_mb,
    timeout_sec,
    build_timeout_sec,
    env_vars,
    secret_env_vars: secretsState(secrets, state, context),
    ...codeState(view.code ?? undefined),
  };
}
