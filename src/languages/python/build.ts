import { type Bundle, defaultArchiveLimits } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import type { PythonOrder } from "#languages/build-order.ts";
import {
  type BuildPlan,
  type BuildRequest,
  type BuildScript,
  miscasedWarnings,
} from "#languages/build-plan.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import { buildScriptSources } from "#runtimes/python/build/sources.ts" with { type: "macro" };
import serverRequirements from "#runtimes/python/server-requirements.txt" with { type: "text" };
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { needsAsgiServer } from "./entrypoint.ts";
import { installInputsOf } from "./install-inputs.ts";
import { type Pyproject, pyprojectOf } from "./pyproject.ts";

/** Matches any line but a comment or an option. `-r` and `-e` count, because they name something to install. */
const REQUIREMENT = /^[ \t]*([^\s#-]|-[re]|--requirement|--editable)/m;
const NAMES_THE_PROJECT = /^[ \t]*((-e|--editable)[ =]*)?\.\/?(\[[^\]\n]*\])?[ \t\r]*(#.*)?$/m;
/** A NUL also matches, because the tables of a UTF-16 file cannot be detected. */
const MAY_NAME_DEPENDENCIES = /^[ \t]*\[(project|tool\.poetry)\b|\0/m;

const LOCK_FILES = { "uv.lock": "uv", "poetry.lock": "poetry" } as const;
const FOREIGN_FILES = ["Pipfile", "Pipfile.lock", "pdm.lock", "pylock.toml", "pixi.lock", "environment.yml"];
const PROJECT_FILES = ["requirements.txt", "pyproject.toml", ...Object.keys(LOCK_FILES)];

export const buildScript: BuildScript = {
  files: buildScriptSources(),
  command: `python3 -B ${BUILD_FOLDER}/build`,
  plan,
};

export function needsBuild(bundle: Bundle): boolean {
  return REQUIREMENT.test(textOf(bundle, "requirements.txt") ?? "");
}

function plan(bundle: Bundle, { command, style, isServer }: BuildRequest): BuildPlan {
  const read = pyprojectOf(bundle);
  const mayNameDependencies = MAY_NAME_DEPENDENCIES.test(textOf(bundle, "pyproject.toml") ?? "");
  if (read instanceof Problem && mayNameDependencies && !needsBuild(bundle)) throw read;
  const pyproject = read instanceof Problem ? undefined : read;
  const { source, file } = sourceOf(bundle, pyproject);
  const order: PythonOrder = {
    source,
    project: pyproject?.project,
    pinnedPython: /^[a-z@ -]*(\d+\.\d+)/m.exec(
      textOf(bundle, ".python-version")?.replace(/#.*/g, "") ?? "",
    )?.[1],
    command: command || undefined,
    server: isServer ? undefined : serverRequirements,
    limits: defaultArchiveLimits,
  };
  const warnings = [
    ...miscasedWarnings(bundle, PROJECT_FILES),
    ...(read instanceof Problem ? [read.message] : []),
    ...unusedWarnings(bundle, pyproject, file),
  ];
  const isNeeded =
    Boolean(source || order.command || order.pinnedPython) || (!isServer && needsAsgiServer(bundle, style));
  const report = { format: 1, warnings } as const;
  return isNeeded ? { order, report, inputs: installInputsOf(bundle, order, pyproject) } : { report };
}

/** requirements.txt comes first, then uv.lock, poetry.lock and pyproject.toml alone. */
function sourceOf(
  bundle: Bundle,
  pyproject: Pyproject | undefined,
): { source?: PythonOrder["source"]; file?: string } {
  if (needsBuild(bundle)) return { source: "requirements", file: "requirements.txt" };
  if (!pyproject) return {};
  // uv reads none of the dependencies in Poetry's tables.
  const [file, tool] =
    Object.entries(LOCK_FILES).find(
      ([name, tool]) => hasFile(bundle, name) && (tool === "poetry" || pyproject.tool !== "poetry"),
    ) ?? [];
  return { source: tool ?? pyproject.tool ?? "project", file: file ?? "pyproject.toml" };
}

function unusedWarnings(
  bundle: Bundle,
  pyproject: Pyproject | undefined,
  used: string | undefined,
): string[] {
  const installsProject = NAMES_THE_PROJECT.test(textOf(bundle, "requirements.txt") ?? "");
  const unused = [...Object.keys(LOCK_FILES), ...FOREIGN_FILES].filter(
    (name) => name !== used && hasFile(bundle, name),
  );
  if (used === "requirements.txt" && pyproject?.hasDependencies && !installsProject)
    unused.unshift("pyproject.toml");
  if (!used) {
    unused.push(
      ...["setup.py", "setup.cfg"].filter((name) => textOf(bundle, name)?.includes("install_requires")),
      ...bundle.files.map(({ path }) => path).filter((path) => /^requirements(\/.*\.txt|\.in)$/.test(path)),
    );
  }
  if (unused.length === 0) return [];
  const instead = used ? say("dependencies_came_from", { file: used }) : say("name_dependencies");
  return [say("dependencies_unused", { files: unused.join(", "), instead })];
}
