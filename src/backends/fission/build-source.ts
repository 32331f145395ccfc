// Decides how a version is built, and what its archive holds for that.

import type { Environment } from "#backends/fission/objects/kinds.ts";
import type { Bundle, BundleFile } from "#bundle/index.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import type { CacheScope } from "#languages/build-cache.ts";
import type { CacheOrder } from "#languages/build-order.ts";
import {
  type BuildPlan,
  buildCommandOf,
  buildFiles,
  refuseUnusableSettings,
  reportFiles,
  unusedVariablesWarning,
} from "#languages/build-plan.ts";
import { type Language, languageOfImage } from "#languages/index.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { WantedInstall } from "./reused-install.ts";

export interface BuildSource {
  isNeeded: boolean;
  /** For the Package. Without it, the Environment's own command runs. */
  command?: string;
  /** What the archive holds besides the code and the adapter. */
  files: BundleFile[];
  /** Set if the build would only install. */
  install?: WantedInstall;
}

export interface Buildable {
  language: Language;
  code: Bundle;
  entrypoint: string;
  environment: Environment;
  settings: FunctionSpec;
  scope: CacheScope;
}

export function buildSourceOf(buildable: Buildable): BuildSource {
  const { language, code, entrypoint, environment, settings } = buildable;
  const script = language.buildScript;
  refuseUnusableSettings(language, {
    hasCommand: Boolean(settings.buildCommand),
    hasVariables: hasBuildVariables(settings),
  });
  if (!script) return stockBuild(buildable, []);
  const style = settings.handlerStyle === "auto" ? undefined : settings.handlerStyle;
  const plan = script.plan(code, {
    entrypoint,
    style,
    command: buildCommandOf(settings),
  });
  const { order, report } = plan;
  const { builder } = environment.spec;
  if (
    builder?.command !== language.buildCommand ||
    languageOfImage(builder.image ?? "")?.name !== language.name
  ) {
    const cause = say("environment_builder", {
      name: environment.metadata.name,
      builder: builder?.image ? say("own_builder") : say("no_builder"),
    });
    refuseBuildSettings(settings, say("build_setting_unusable", { cause }));
    const isSkipped = order !== undefined && !language.needsBuild(code);
    return stockBuild(buildable, isSkipped ? [say("build_skipped", { cause })] : []);
  }

  report.warnings.push(...unusedVariablesWarning(plan, hasBuildVariables(settings)));
  if (!order) return { isNeeded: false, files: reportFiles(report) };
  if (hasBuildVariables(settings)) order.needsVariables = true;
  const { files, cache } = buildFiles(script, { ...plan, order }, buildable.scope);
  return { isNeeded: true, command: script.command, files, install: wantedInstallOf(plan, cache) };
}

function wantedInstallOf({ inputs, report }: BuildPlan, cache?: CacheOrder): WantedInstall | undefined {
  return cache && inputs?.onlyFills && { keys: cache.keys, folders: inputs.onlyFills, report };
}

function stockBuild({ language, code, environment }: Buildable, warnings: string[]): BuildSource {
  const isNeeded = language.needsBuild(code);
  if (isNeeded && !environment.spec.builder?.image) {
    const { name } = environment.metadata;
    throw new Problem("invalid", aboutField("environment", say("environment_needs_builder", { name })));
  }
  return { isNeeded, files: reportFiles({ format: 1, warnings }) };
}

function refuseBuildSettings(settings: FunctionSpec, complaint: string): void {
  const reason = say("full_stop", { reason: complaint });
  if (settings.buildCommand) throw new Problem("invalid", aboutField("build_command", reason));
  if (hasBuildVariables(settings)) throw new Problem("invalid", aboutField("build_env_vars", reason));
}

export function hasBuildVariables({ buildEnv = {} }: FunctionSpec): boolean {
  return Object.keys(buildEnv).length > 0;
}
