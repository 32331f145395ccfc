// Fetches the project's own package manager, and sets it to fill plain `node_modules` folders.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { PackageManager } from "#languages/build-order.ts";
import { type Build, BuildFailure } from "./build.ts";
import { textIn } from "./files.ts";
import { configureRegistry } from "./registry.ts";
import { fetchTool } from "./tools.ts";

interface Commands {
  program: string;
  /** Its name in the registry. */
  package: string;
  /** Fails with `stale` in its output if the lock file does not match package.json. */
  frozen: string[];
  stale: RegExp;
  /** Keeps what it can of the lock file. */
  loose: string[];
  prune: string[];
}

export type Manager = PackageManager & Commands & { registry: string };

const YARN_FLAGS = ["--non-interactive", "--ignore-engines", "--no-progress"];

export const COMMANDS: Record<PackageManager["name"], Commands> = {
  npm: {
    program: "npm",
    package: "npm",
    // `npm ci` would remove vendored packages, so the lock file is only checked.
    frozen: ["ls", "--package-lock-only", "--include=dev"],
    stale: /^/,
    loose: ["install", "--include=dev", "--no-save"],
    prune: ["prune", "--omit=dev", "--no-save", "--ignore-scripts"],
  },
  yarn: {
    program: "yarn",
    package: "yarn",
    frozen: ["install", "--frozen-lockfile", "--production=false", ...YARN_FLAGS],
    stale: /lockfile needs to be updated|SyntaxError: .*yarn\.lock/,
    loose: ["install", "--pure-lockfile", "--production=false", ...YARN_FLAGS],
    prune: [
      "install",
      "--pure-lockfile",
      "--production=true",
      "--ignore-scripts",
      "--prefer-offline",
      ...YARN_FLAGS,
    ],
  },
  berry: {
    program: "yarn",
    package: "@yarnpkg/cli-dist",
    frozen: ["install", "--immutable"],
    stale: /YN0028|YAMLException/,
    loose: ["install"],
    prune: ["workspaces", "focus", "--all", "--production"],
  },
  pnpm: {
    program: "pnpm",
    package: "pnpm",
    frozen: ["install", "--frozen-lockfile"],
    stale: /ERR_PNPM_\w*LOCKFILE/,
    loose: ["install", "--no-frozen-lockfile"],
    prune: ["install", "--prod", "--no-frozen-lockfile", "--ignore-scripts", "--prefer-offline"],
  },
};

export async function fetchManager(build: Build, wanted: PackageManager): Promise<Manager> {
  const manager = { ...wanted, ...COMMANDS[wanted.name], registry: await configureRegistry(build, wanted) };
  Object.assign(build.env, settingsFor(build, wanted));
  const fetchRelease = async (version: string): Promise<void> => {
    const programs = join(await fetchTool(build, `${manager.package}@${version}`), ".bin");
    const check = [join(programs, manager.program), "--version"];
    const { failure, output } = await build.run(check, { cwd: build.scratch, isQuiet: true });
    if (failure || /does not support Node/.test(output))
      throw new BuildFailure(
        `${output}${manager.program} ${version} does not run on Node ${process.versions.node}.`,
      );
    // A project may have another release among its dependencies.
    build.path.unshift(programs);
  };

  const { usual } = wanted;
  try {
    const version = wanted.version ?? usual;
    if (version) await fetchRelease(version);
  } catch (error) {
    if (!wanted.version || !(error instanceof BuildFailure)) throw error;
    const cause = error.message.split("\n").at(-1);
    build.warn(`${cause} In its place, ${manager.program} ${usual ?? "of the builder"} was used.`);
    if (usual) await fetchRelease(usual);
  }
  return manager;
}

function settingsFor({ scratch }: Build, { name }: PackageManager): Record<string, string> {
  const common = { npm_config_audit: "false", npm_config_fund: "false", npm_config_update_notifier: "false" };
  if (name === "berry") {
    const hasOwnRelease = existsSync(/^yarnPath:\s*["']?([^\s"']+)/m.exec(textIn(".yarnrc.yml"))?.[1] ?? "");
    return {
      YARN_NODE_LINKER: "node-modules",
      YARN_ENABLE_GLOBAL_CACHE: "true",
      YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
      YARN_ENABLE_TELEMETRY: "false",
      YARN_ENABLE_INLINE_BUILDS: "true",
      ...(!hasOwnRelease && { YARN_IGNORE_PATH: "true" }),
    };
  }
  if (name !== "pnpm")
    return { ...common, SKIP_YARN_COREPACK_CHECK: "1", YARN_CACHE_FOLDER: join(scratch, "yarn-cache") };

  const settings = ["package.json", "pnpm-workspace.yaml", ".npmrc"].map(textIn).join();
  const choosesScripts = /built-?dependencies|allowBuilds/i.test(settings);
  const pnpm = {
    // Its usual layout is made of links, which no archive keeps.
    node_linker: "hoisted",
    package_import_method: "copy",
    manage_package_manager_versions: "false",
    package_manager_strict: "false",
    pm_on_fail: "ignore",
    confirm_modules_purge: "false",
    verify_deps_before_run: "false",
    update_notifier: "false",
    production: "false",
    // Native packages need their install scripts, and a build has nobody to approve them.
    ...(!choosesScripts && { dangerously_allow_all_builds: "true" }),
  };
  const prefixed = (prefix: string) => Object.entries(pnpm).map(([key, value]) => [prefix + key, value]);
  // The prefix changed in pnpm 11.
  return Object.fromEntries([...prefixed("npm_config_"), ...prefixed("pnpm_config_")]);
}
