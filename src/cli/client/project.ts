import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type ArchiveLimits,
  type Bundle,
  checkZippedSize,
  defaultArchiveLimits,
  readDirectory,
  writeZip,
} from "#bundle/index.ts";
import { needsBuild } from "#languages/nodejs/build.ts";
import { isProblem } from "#support/problem.ts";

const NODE_MODULES = "node_modules/";

export interface ProjectOptions {
  excludes?: string[];
  limits?: ArchiveLimits;
  warn(message: string): void;
}

/**
 * A project as it lies on a laptop. Installed packages go along, since people vendor them, unless they make it too
 * large or hold links that no archive can, and a build will install them again.
 */
export async function readProject(
  directory: string,
  { excludes = [], limits = defaultArchiveLimits, warn }: ProjectOptions,
): Promise<Bundle> {
  const installed = installedFolders(directory);
  try {
    const code = await readDirectory(directory, { excludes, limits });
    const bytes = code.files.reduce((sum, { content }) => sum + content.length, 0);
    if (installed.length > 0 && bytes > limits.zippedBytes)
      checkZippedSize((await writeZip(code.files)).length, limits);
    return code;
  } catch (error) {
    if (installed.length === 0 || !isProblem(error, "too_large", "invalid")) throw error;
    const code = await readDirectory(directory, { excludes: [...excludes, ...installed], limits });
    if (installed.includes(NODE_MODULES) && !needsBuild(code)) throw error;
    warn(
      `Leaving out ${installed.join(" and ")}: only the dependencies that the project lists will be installed. ${error.message}`,
    );
    return code;
  }
}

/** As patterns. */
function installedFolders(directory: string): string[] {
  const has = (...path: string[]): boolean => existsSync(join(directory, ...path));
  return [
    ...(has("package.json") && has("node_modules") ? [NODE_MODULES] : []),
    ...["venv", "env"].filter((name) => has(name, "pyvenv.cfg")).map((name) => `/${name}/`),
  ];
}
