/** The contract between a deploy and the build scripts in `runtimes/`. */

/** The file in the `BUILD_FOLDER` that tells the script what to do. */
export const ORDER_FILE = "order.json";

/**
 * The file in that folder that holds the build's variables as JSON, XORed with a one-time key of the same
 * length. The script gets the key as its argument, in base64url.
 */
export const SEALED_FILE = "variables.sealed";

/** Where a build has an environment of its own, this variable holds that JSON instead. */
export const VARIABLES_VARIABLE = "SLESS_BUILD_VARIABLES";

/** Set by a backend whose Python runtime has a server of its own, so that the build installs none. */
export const HAS_SERVER_VARIABLE = "SLESS_HAS_SERVER";

/** The folder, in the build's temporary one, that a backend keeps from one build of a function to the next. */
export const CACHE_FOLDER = "sless-build-cache";

/** An install that is larger than this many megabytes is not cached. */
export const CACHE_SIZE_VARIABLE = "SLESS_BUILD_CACHE_MB";
export const DEFAULT_CACHE_MB = 512;

/** The cache is a second copy of the install, and must not take a build past its disk limit. */
export function cacheMbWithin(buildDiskMb: number): number {
  return Math.min(DEFAULT_CACHE_MB, buildDiskMb / 4);
}

/** Ranges without a lock file get their newest versions at least this often. */
export const CACHE_LIFETIME_MS = 7 * 24 * 3600 * 1000;

/** For one tenant on one machine, or for one builder of Fission's. */
export const MOST_CACHED_FUNCTIONS = 10;

export interface CacheOrder {
  /** The function's own folder in the cache. */
  folder: string;
  /**
   * An install that was saved under one of these will do. There is none if every build must install. A second key is
   * for an install in which a dependency has a script.
   */
  keys: string[];
  /** Set if only the lock file pins a branch or a URL. The install is then reused only if that file is up to date. */
  needsLock: boolean;
}

/** Says which install a build's result holds. */
export interface InstallRecord {
  key: string;
  /** When it ran, in milliseconds since the epoch. */
  at: number;
  /** Those of the build, without those of its plan. */
  warnings: string[];
}

export interface PackageManager {
  /** `berry` is Yarn from version 2 on. */
  name: "npm" | "yarn" | "berry" | "pnpm";
  /** As package.json asks for it. */
  version?: string;
  /** The release to use if `version` is absent or does not run. npm is always the builder's own. */
  usual?: string;
  lockFile?: string;
}

interface Order {
  /** The owner's build command, for a shell. */
  command?: string;
  /** Set if the build must fail without its variables. A Package that is rebuilt no longer has them. */
  needsVariables?: true;
}

interface InstallOrder extends Order {
  cache?: CacheOrder;
  /** Dev dependencies or bytecode are removed from a result that exceeds these limits. */
  limits: { zippedBytes: number; unpackedBytes: number; files: number };
}

export interface NodeOrder extends InstallOrder {
  manager: PackageManager;
  installs: boolean;
  /** The folder whose `build` script is to be run. */
  scriptFolder?: string;
  /** That script's name, which may also be one such as `build:ts`. */
  scriptName?: string;
  /** The entry file, if it is TypeScript or may import some. */
  compiles?: string;
}

/** For a server in Go, PHP or Ruby. */
export interface ShellOrder extends Order {
  /** Shell code that sets `install` and `build_command`. */
  steps: string;
}

/** The file that holds an order, by its name. A shell cannot read JSON. */
export function orderFile(order: NodeOrder | PythonOrder | ShellOrder): Record<string, string> {
  return "steps" in order ? { "steps.sh": order.steps } : { [ORDER_FILE]: JSON.stringify(order) };
}

export interface PythonOrder extends InstallOrder {
  /** Where the dependencies are listed. `project` is the table of that name in pyproject.toml. */
  source?: "requirements" | "uv" | "poetry" | "project";
  project?: PythonProject;
  /** The version that `.python-version` asks for, such as "3.12". */
  pinnedPython?: string;
  /** The pins of the server that the adapter needs on Fission's stock image. A `start_command` needs none. */
  server?: string;
}

/** The parts of pyproject.toml that the script needs. Python has no TOML parser before 3.11. */
export interface PythonProject {
  /** Left out if only the build backend knows them. */
  dependencies?: string[];
  /** Whether the project itself is to be installed. */
  isPackage: boolean;
  /** Specifiers as in `requires-python`, of which one is to be met. */
  pythons: string[];
  /** The entries of `[[tool.uv.index]]`. */
  indexes: { name: string; url: string; isDefault: boolean }[];
}
