// Keeps the project's `node_modules` folders as the install left them, before any build step has changed them.
import { existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import type { CacheOrder, InstallRecord } from "#languages/build-order.ts";
import type { Build } from "./build.ts";
import { entriesUnder, move, remove, textIn } from "./files.ts";
import { install, LOCK_FILES, modulesFolders, recordFiles } from "./install.ts";
import type { Manager } from "./managers.ts";
import { holdVariable } from "./variables.ts";

const NOTES = join(BUILD_FOLDER, "install.json");
const UNPACKED = join(BUILD_FOLDER, "cached");

/** Yarn reads these before it runs a script. */
const STATE_FILES = [...LOCK_FILES, ".yarn/install-state.gz"];

/** The caches in the home folder that their programs fill again when they need them. */
const REFILLED = ["node", "node-gyp", "pnpm", "prisma", "yarn"];

const PACKAGE_FILE = /node_modules\/(@[^/]+\/)?[^/]+\/(package\.json|binding\.gyp)$/;

interface Notes {
  paths: string[];
  warnings: string[];
}

export type Installed = Omit<InstallRecord, "warnings">;

export async function restoreInstall(build: Build, keys: string[]): Promise<Installed | undefined> {
  for (const key of keys) {
    const at = await build.cache?.restore(key, UNPACKED);
    if (!at) continue;
    const { paths, warnings }: Notes = JSON.parse(textIn(join(UNPACKED, NOTES)));
    remove(...modulesFolders());
    for (const path of paths) move(join(UNPACKED, path), path);
    remove(UNPACKED);
    build.log(`Reusing the dependencies that were installed at ${new Date(at).toISOString()}.`);
    for (const warning of warnings) build.warn(warning);
    return { key, at };
  }
  return undefined;
}

/** `installed` is left out if no later build may reuse the result. */
export async function installAndSave(
  build: Build,
  wanted: Manager,
  { keys = [], needsLock }: Partial<CacheOrder> = {},
): Promise<{ manager: Manager; installed?: Installed }> {
  if (keys.length === 0) {
    build.log(
      "Every build installs afresh, since the project has an install script, or a dependency on a path or a branch.",
    );
    return { manager: await install(build, wanted) };
  }
  const [before, earlierWarnings] = [stateOfCode(), build.warnings.length];
  const manager = await install(build, wanted);
  const hasScripts = hasInstallScripts();
  const key = keys[hasScripts ? 1 : 0];
  if (!key || build.hasFallenBack) return { manager };
  if (needsLock && build.hasStaleLock) {
    build.log(
      "Every build installs afresh, since the lock file could not be followed, and a dependency is on a branch or a URL.",
    );
    return { manager };
  }
  if (hasScripts && stateOfCode() !== before) {
    build.log(
      "Every build installs afresh, since a dependency's install script writes outside node_modules.",
    );
    return { manager };
  }

  const obstacle = whyNotCached(build);
  if (obstacle) build.log(`The install is not cached, since ${obstacle}.`);
  else await save(build, key, build.warnings.slice(earlierWarnings));
  return { manager, installed: { key, at: Date.now() } };
}

function whyNotCached(build: Build): string | undefined {
  // A manager may write a registry's password into its records, and the cache outlasts the build's variables.
  if (holdVariable(build, [...STATE_FILES, ...recordFiles()]))
    return "its records hold the value of one of build_env_vars";
  // Puppeteer, for one, puts its browser there, and a build script may need that.
  const downloads = join(build.env.HOME ?? "", ".cache");
  const needed = existsSync(downloads) && readdirSync(downloads).find((name) => !REFILLED.includes(name));
  return needed ? `it wrote ~/.cache/${needed}` : undefined;
}

async function save(build: Build, key: string, warnings: string[]): Promise<void> {
  const notes: Notes = { paths: [...modulesFolders(), ...STATE_FILES.filter(existsSync)], warnings };
  writeFileSync(NOTES, JSON.stringify(notes));
  await build.cache?.save(key, ".", [NOTES, ...notes.paths]);
  remove(NOTES);
}

function hasInstallScripts(): boolean {
  return modulesFolders()
    .flatMap((folder) => [...entriesUnder(folder)])
    .filter(({ path, entry }) => entry.isFile() && PACKAGE_FILE.test(path))
    .some(
      ({ path }) => path.endsWith(".gyp") || /"(pre|post)?install"\s*:\s*"/.test(readFileSync(path, "utf8")),
    );
}

/** Changes when one of the project's own files does. The managers rewrite their own files, so those are left out. */
function stateOfCode(): string {
  const managers = [
    "node_modules",
    ".yarn",
    BUILD_FOLDER,
    "package.json",
    "pnpm-workspace.yaml",
    ...LOCK_FILES,
  ];
  return [...entriesUnder(".", (name) => managers.includes(name))]
    .filter(({ entry }) => !entry.isDirectory())
    .map(({ path }) => `${path} ${lstatSync(path).mtimeMs}`)
    .join("\n");
}
