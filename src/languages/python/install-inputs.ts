// Finds the files that decide what pip installs.

import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import type { InstallInputs } from "#languages/build-cache.ts";
import type { PythonOrder } from "#languages/build-order.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import type { Pyproject } from "./pyproject.ts";

const PROJECT_FILES = ["pyproject.toml", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml"];

const INCLUDE = /^(?:-[rc]|--requirement|--constraint)[\s=]*([^\s=]\S*)$/;
const REMOTE_INDEX = /^((-i|--(extra-)?index-url)[\s=]*(https?:|\$\{)|(-f|--find-links)[\s=]*https?:)\S*$/;
const OTHER_OPTION =
  /^--(pre|prefer-binary|require-hashes|(trusted-host|(only|no)-binary|use-feature)[\s=]+[^\s=]\S*)$/;
const KNOWN_OPTIONS = [INCLUDE, REMOTE_INDEX, OTHER_OPTION];
const BY_NAME = /^[a-z\d](?![^;]*\.(whl|zip|tar|tgz)\b)[^@/:;]*(;|$)/i;
const PINNED_URL = /^[^-].*(@[\da-f]{40}\b|#sha256=[\da-f]{64})/;

/** Returns undefined if the install may depend on any file, or on a branch that may have moved. */
export function installInputsOf(
  bundle: Bundle,
  { source, project, pinnedPython, server, command }: PythonOrder,
  pyproject: Pyproject | undefined,
): InstallInputs | undefined {
  const usesProject = source !== undefined && source !== "requirements";
  const paths = usesProject
    ? projectFilesOf(bundle, pyproject, source)
    : source
      ? requirementFilesOf(bundle)
      : [];
  if (!paths) return undefined;
  const hasSrc = bundle.files.some(({ path }) => path.startsWith("src/"));
  // A project that is a package is installed from its code at every build.
  const hasSteps = command || (usesProject && project?.isPackage);
  return {
    facts: { source, project, pinnedPython, server, hasSrc },
    files: [bundle.files.filter(({ path }) => paths.includes(path))],
    onlyFills: hasSteps ? undefined : [`${BUILD_FOLDER}/packages`, `${BUILD_FOLDER}/server`],
    needsLock: usesProject && pyproject !== undefined && hasRemote(pyproject),
  };
}

/** requirements.txt and the files that it includes. */
function requirementFilesOf(bundle: Bundle): string[] | undefined {
  const paths = new Set(["requirements.txt"]);
  for (const path of paths) {
    const text = textOf(bundle, path);
    // pip reads UTF-16 too, which is not looked into here.
    if (text === undefined || text.includes("\0")) return undefined;
    const lines = linesOf(text);
    const isKnown = (line: string): boolean => KNOWN_OPTIONS.some((it) => it.test(line)) || isFixed(line);
    if (!lines.every(isKnown)) return undefined;
    for (const included of lines.flatMap((line) => INCLUDE.exec(line)?.[1] ?? []))
      paths.add(posix.join(path, "..", included));
  }
  return [...paths];
}

function linesOf(text: string): string[] {
  return text
    .replace(/\\\r?\n/g, " ")
    .split(/[\r\n]+/)
    .map((line) =>
      line
        .replace(/(^|\s)#.*/, "")
        .replace(/--hash[ =]\S+/g, "")
        .trim(),
    )
    .filter(Boolean);
}

function projectFilesOf(
  bundle: Bundle,
  pyproject: Pyproject | undefined,
  source: string,
): string[] | undefined {
  const { dependencies } = pyproject?.project ?? {};
  if (!pyproject || !dependencies || pyproject.sourceKinds.includes("local")) return undefined;
  const isLocked = hasFile(bundle, `${source}.lock`);
  const isKnown = (requirement: string): boolean =>
    isFixed(requirement) || /@\s*(git\+)?(https?|ssh):/.test(requirement);
  return [...dependencies, ...pyproject.overrides].every(isKnown) && (isLocked || !hasRemote(pyproject))
    ? PROJECT_FILES
    : undefined;
}

function hasRemote({ project, overrides, sourceKinds }: Pyproject): boolean {
  return sourceKinds.includes("remote") || ![...(project.dependencies ?? []), ...overrides].every(isFixed);
}

/** Whether a requirement names a package of an index, a commit or a file's hash. */
function isFixed(requirement: string): boolean {
  return BY_NAME.test(requirement) || (PINNED_URL.test(requirement) && !requirement.includes("file:"));
}
