import type { Bundle, BundleFile } from "#bundle/index.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { withUnixLines } from "#support/quoting.ts";
import { BUILD_FOLDER, BUILD_REPORT, type BuildReport } from "./adapter.ts";
import { type CacheScope, cacheOrderOf, type InstallInputs } from "./build-cache.ts";
import {
  type CacheOrder,
  type NodeOrder,
  orderFile,
  type PythonOrder,
  type ShellOrder,
} from "./build-order.ts";
import type { HandlerStyle } from "./handler-styles.ts";
import { hasFile } from "./sources.ts";

/** The settings that decide how code is built. */
export interface BuildRequest {
  entrypoint: string;
  style?: HandlerStyle;
  /** The language decides when it is left out, and `""` runs nothing. */
  command?: string;
  /** Whether a `start_command` runs the code, which then has no entrypoint. */
  isServer?: boolean;
}

/** The build steps that follow from the files alone. */
export interface BuildPlan {
  /** Left out if the code runs as it is. */
  order?: NodeOrder | PythonOrder | ShellOrder;
  /** The build script adds to this report. */
  report: BuildReport;
  /** Left out if every build must install. */
  inputs?: InstallInputs;
}

/** The platform's own build of a language, which is the same on every backend. */
export interface BuildScript {
  /** By path within the `BUILD_FOLDER`. */
  files: Record<string, string>;
  /** Fission splits it on spaces, and runs it in the code's folder with no shell. */
  command: string;
  /** Set if it cannot take `build_env_vars`. */
  hasNoVariables?: true;
  plan(bundle: Bundle, request: BuildRequest): BuildPlan;
}

export function inBuildFolder(name: string, content: string | Uint8Array): BundleFile {
  return { path: `${BUILD_FOLDER}/${name}`, content: Buffer.from(content), executable: false };
}

/** What a build finds beside the code: its script, its order and the report of its plan. */
export function buildFiles(
  script: BuildScript,
  { order, report, inputs }: BuildPlan & Required<Pick<BuildPlan, "order">>,
  scope: CacheScope,
): { files: BundleFile[]; cache?: CacheOrder } {
  const cache = "steps" in order ? undefined : cacheOrderOf(scope, script.files, inputs);
  const texts = Object.entries({ ...script.files, ...orderFile({ ...order, cache }) });
  return {
    files: [...texts.map(([name, text]) => inBuildFolder(name, text)), ...reportFiles(report)],
    cache,
  };
}

/** Returns the report as a file, or no file if the report is empty. */
export function reportFiles(report: BuildReport): BundleFile[] {
  const isEmpty = report.warnings.length === 0 && !report.engines;
  return isEmpty ? [] : [inBuildFolder(BUILD_REPORT, JSON.stringify(report))];
}

/** Warns of file names in the wrong case, which work on a laptop's case-insensitive disk but not here. */
export function miscasedWarnings(bundle: Bundle, names: readonly string[]): string[] {
  return bundle.files.flatMap(({ path }) => {
    const meant = names.find((name) => name.toLowerCase() === path.toLowerCase());
    return meant && !hasFile(bundle, meant) ? [say("manifest_misnamed", { path, meant })] : [];
  });
}

export function unusedVariablesWarning({ order }: BuildPlan, hasVariables: boolean): string[] {
  return hasVariables && !order ? [say("build_variables_unused")] : [];
}

/** The build settings that a language cannot take, each with the reason. */
export function unusableBuildSettings({
  name,
  buildScript,
  builderImage,
}: {
  name: string;
  buildScript?: BuildScript;
  builderImage: string;
}): ["build_command" | "build_env_vars", string][] {
  const complaint = say("only_for_node_and_python", { language: name });
  if (buildScript) return buildScript.hasNoVariables ? [["build_env_vars", complaint]] : [];
  return [
    ["build_command", builderImage ? say("unless_start_command", { reason: complaint }) : complaint],
    ["build_env_vars", complaint],
  ];
}

export function refuseUnusableSettings(
  language: Parameters<typeof unusableBuildSettings>[0],
  { hasCommand, hasVariables }: { hasCommand: boolean; hasVariables: boolean },
): void {
  const given = { build_command: hasCommand, build_env_vars: hasVariables };
  for (const [name, complaint] of unusableBuildSettings(language))
    if (given[name]) throw new Problem("invalid", aboutField(name, say("full_stop", { reason: complaint })));
}

export function buildCommandOf({ buildCommand }: { buildCommand?: string }): string | undefined {
  return buildCommand && withUnixLines(buildCommand);
}
