// Code and all that it takes to run it, as functions, services and jobs have it.

import type { JobView, WorkloadRequest, WorkloadView } from "#api/v1/protocol.ts";
import type { Bundle } from "#bundle/index.ts";
import { defaults, LONGEST_BUILD_SEC } from "#controller/constants.ts";
import { languageStyles } from "#languages/handler-styles.ts";
import { codeAttributes, codeState, loadCode, planCode } from "#providers/common/code.ts";
import {
  noCode,
  pathAttributes,
  plannedSource,
  sourceOf,
  validatePaths,
} from "#providers/common/code-paths.ts";
import { handlerAttributes, validateStyle } from "#providers/common/handler.ts";
import { between } from "#providers/common/validators.ts";
import {
  type SecretRecords,
  secretsState,
  validateVariables,
  variableAttributes,
} from "#providers/common/variables.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Context } from "./api.ts";

export const programAttributes = {
  entrypoint: tf.string(
    `The handler, as \`file.function\`. Unless given, it is \`${defaults.entrypoint}\` where there is such a file, and else it is detected.`,
    {
      validate: (text) => (text.length > 255 ? "It must be at most 255 characters." : undefined),
    },
  ),
  ...handlerAttributes,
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

export function validateProgram(
  config: Config & { runtime: string | tf.Unknown | null },
  report: tf.Report,
): void {
  if (typeof config.runtime === "string") {
    const name = config.runtime.startsWith("python") ? "python" : "nodejs";
    validateStyle({ name, handlerStyles: languageStyles[name] }, config.handler_style, report);
  }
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

type ProgramView = WorkloadView | JobView;

/** A server of release 0.1.20 refuses the newer fields, so each is sent only to set it or to unset it. */
export function programRequest(
  planned: State,
  current: ProgramView | undefined,
): Omit<WorkloadRequest, "runtime" | "replicas"> {
  const { entrypoint, handler_style, build_command, memory_mb, timeout_sec, build_timeout_sec } = planned;
  const build_env_vars = planned.build_env_vars ?? {};
  return {
    entrypoint,
    memory_mb,
    timeout_sec,
    build_timeout_sec,
    env_vars: planned.env_vars ?? {},
    secret_env_vars: planned.secret_env_vars ?? {},
    ...(handler_style !== (current?.handler_style ?? "auto") && { handler_style }),
    ...(build_command !== (current?.build_command ?? null) && { build_command }),
    ...((Object.keys(build_env_vars).length > 0 || current?.build_env_revision) && { build_env_vars }),
  };
}

export function secretRecordsOf(view: ProgramView): SecretRecords {
  const { secret_env_names, secrets_revision, build_env_names, build_env_revision } = view;
  return {
    secrets: { names: secret_env_names, revision: secrets_revision },
    buildSecrets: build_env_revision ? { names: build_env_names, revision: build_env_revision } : undefined,
  };
}

export function programState(view: ProgramView, state: State, context: Context): Partial<State> {
  const { entrypoint, memory_mb, timeout_sec, build_timeout_sec, env_vars } = view;
  // A server of release 0.1.20 sends none of these.
  const { handler_style = "auto", detected_handler_style = null, build_command = null } = view;
  return {
    entrypoint,
    handler_style,
    detected_handler_style,
    build_command,
    memory_mb,
    timeout_sec,
    build_timeout_sec,
    env_vars,
    ...secretsState(secretRecordsOf(view), state, context),
    ...codeState(view.code ?? undefined),
  };
}
