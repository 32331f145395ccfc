// Code and all that it takes to run it, as functions, services and jobs have it.

import { isDeepStrictEqual } from "node:util";
import type { JobRequest, JobView, WorkloadRequest, WorkloadView } from "#api/v1/protocol.ts";
import type { Bundle } from "#bundle/index.ts";
import { codeKeys, defaults, LONGEST_BUILD_SEC } from "#controller/constants.ts";
import { namedSettings } from "#functions/settings.ts";
import { languageStyles } from "#languages/handler-styles.ts";
import { codeAttributes, codeState, loadCode, planCode } from "#providers/common/code.ts";
import {
  noCode,
  pathAttributes,
  plannedSource,
  sourceOf,
  validatePaths,
} from "#providers/common/code-paths.ts";
import { detectedHandlerStyle, settingAttributes, validateStyle } from "#providers/common/settings.ts";
import { between } from "#providers/common/validators.ts";
import {
  type SecretRecords,
  secretsState,
  secretsToSend,
  validateVariables,
  variableAttributes,
} from "#providers/common/variables.ts";
import { mapRecord, pick } from "#support/records.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Context } from "./api.ts";

export const programAttributes = {
  ...settingAttributes(codeKeys, defaults),
  detected_handler_style: detectedHandlerStyle,
  ...pathAttributes,
  ...codeAttributes,
  ...variableAttributes,
  build_timeout_sec: tf.integer("The timeout for building and starting new code, in seconds.", {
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
    const name = config.runtime.replace(/[\d.]+$/, "");
    validateStyle({ name, handlerStyles: Object(languageStyles)[name] }, config.handler_style, report);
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

/** A server of release 0.1.20 refuses the newer fields, so each is sent only where it differs from what is there. */
export function differing<Values extends object>(
  planned: Values,
  current: Partial<NoInfer<Values>> | undefined,
  unset: NoInfer<Values>,
): Partial<Values> {
  const names = (Object.keys(unset) as (keyof Values)[]).filter(
    (name) => !isDeepStrictEqual(planned[name], current?.[name] ?? unset[name]),
  );
  return pick(planned, names) as Partial<Values>;
}

/** What the server told, with the default for each field that a server of release 0.1.20 does not send. */
export function orUnset<Values extends object>(view: Partial<NoInfer<Values>>, unset: Values): Values {
  return mapRecord(Object(unset), (value, name) => Object(view)[name] ?? value) as Values;
}

const unsetCode = namedSettings(defaults, codeKeys);

export function programRequest(
  planned: State,
  current: ProgramView | undefined,
): Pick<WorkloadRequest, keyof WorkloadRequest & Exclude<keyof JobRequest, "runtime">> {
  const { build_env_vars, ...secrets } = secretsToSend(planned);
  return {
    ...differing<typeof unsetCode>(planned, current, unsetCode),
    build_timeout_sec: planned.build_timeout_sec,
    env_vars: planned.env_vars ?? {},
    ...secrets,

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
  const { build_timeout_sec, env_vars, detected_handler_style = null } = view;
  return {
    ...orUnset(view, unsetCode),
    detected_handler_style,
    build_timeout_sec,
    env_vars,
    ...secretsState(secretRecordsOf(view), state, context),
    ...codeState(view.code ?? undefined),
  };
}
