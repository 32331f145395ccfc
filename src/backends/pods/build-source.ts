// What a build pod downloads: the code with its adapter, and the script and the order of its build.

import { type Bundle, type BundleFile, bundleOf, task, writeZip } from "#bundle/index.ts";
import { RESERVED } from "#languages/adapter-file.ts";
import type { CacheScope } from "#languages/build-cache.ts";
import type { CacheOrder } from "#languages/build-order.ts";
import {
  buildCommandOf,
  buildFiles,
  refuseUnusableSettings,
  reportFiles,
  unusedVariablesWarning,
} from "#languages/build-plan.ts";
import { asProgram } from "#languages/go/program.ts";
import { type Language, type LanguageSettings, requireLanguage } from "#languages/index.ts";
import { RESULT_FOLDER, TASK_FOLDER } from "./contract.ts";

export interface SourceRequest extends LanguageSettings {
  entrypoint: string;
  buildCommand?: string;
  hasVariables: boolean;
  scope: CacheScope;
}

interface Source {
  files: BundleFile[];
  /** For a shell. It is empty if the code runs as it is. */
  command: string;
  cache?: CacheOrder;
}

/** The scripts that were written for Fission's builders find their folders by these variables. */
const FOLDERS = `SRC_PKG=${TASK_FOLDER} DEPLOY_PKG=${RESULT_FOLDER}`;

/** It also refuses, before any pod starts, what could never load. */
export const describeSource = task("describeSource", (code: Bundle, request: SourceRequest) => {
  const { files, command, cache } = sourceOf(code, request);
  return { hash: bundleOf(files).hash, command, cache };
});

export const zipSource = task("zipSource", (code: Bundle, request: SourceRequest) =>
  writeZip(sourceOf(code, request).files),
);

function sourceOf(code: Bundle, request: SourceRequest): Source {
  const { entrypoint, hasVariables } = request;
  const language = requireLanguage(request);
  refuseUnusableSettings(language, { hasCommand: Boolean(request.buildCommand), hasVariables });
  const { files, bare } = language.adapt(code, entrypoint);
  if (bare) return { files: [{ path: `${RESERVED}.pl`, content: bare, executable: false }], command: "" };
  const script = language.buildScript;
  if (!script) return stockSourceOf(language, code, files);

  const plan = script.plan(code, { entrypoint, command: buildCommandOf(request) });
  const { order, report } = plan;
  report.warnings.push(...unusedVariablesWarning(plan, hasVariables));
  if (!order) return { files: [...files, ...reportFiles(report)], command: "" };
  // A build that reuses no install gets no cache, so a tenant's functions with the same code can share its image.
  const scope = plan.inputs ? request.scope : { ...request.scope, owner: "" };
  const forBuild = buildFiles(script, { ...plan, order }, scope);
  return {
    files: [...files, ...forBuild.files],
    cache: plan.inputs && forBuild.cache,
    command: "steps" in order ? `${FOLDERS} ${script.command}` : script.command,
  };
}

function stockSourceOf(language: Language, code: Bundle, files: BundleFile[]): Source {
  if (language.name === "go")
    return { files: asProgram(files), command: `${FOLDERS} sh /opt/sless/build.sh` };
  if (!language.needsBuild(code)) return { files, command: "" };
  const isPhp = language.name === "php";
  return {
    files,
    command: isPhp ? "composer install --no-interaction" : `${FOLDERS} ${language.buildCommand}`,
  };
}
