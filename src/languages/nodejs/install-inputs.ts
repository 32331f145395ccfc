// Finds the files that decide what a package manager installs.

import type { Bundle } from "#bundle/index.ts";
import type { InstallInputs } from "#languages/build-cache.ts";
import type { NodeOrder } from "#languages/build-order.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import { LOCK_FILES, PNPM_WORKSPACE } from "./package-manager.ts";
import { type Member, membersOf } from "./start-script.ts";

const MANAGER_FILE =
  /(^|\/)(package\.json|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js)$|(^|\/)(node_modules|\.yarn|patches)\/|\.(patch|diff)$/;

/** The scripts that npm, Yarn or pnpm run for the project itself as they install. */
const OWN_SCRIPT = /^((pre|post)?(install|prepare)|prepublish|dependencies|pnpm:devPreinstall)$/;

const RANGE_FIELDS = [
  ...["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"],
  ...["overrides", "resolutions", "pnpm"],
];
const LOCAL_RANGE = /(^|["'\s])((file|link|portal|exec):|(\.\.?|~)?\/)|"\.\.?"/m;
/** npm also takes a bare name of a tarball, or of a folder two levels down, for a path. */
const BARE_PATH = /:"(?![\w+]+:)([^"]*\.(tgz|tar|tar\.gz)"|[^"/]*\/[^"/]*\/)/;
/** How a range starts that names neither a registry's package nor a member: with a protocol, a host or `owner/repo`. */
const REMOTE = /(?!(npm|jsr|workspace|catalog):|patch:[^"\s]{0,250}@npm%3A)([\w+@.-]+:(?!\s)|[\w.-]+\/[\w.-])/
  .source;
const REMOTE_RANGE = new RegExp(`(?<=:")${REMOTE}[^"]*`, "g");
const REMOTE_IN_YAML = new RegExp(`: +["']?${REMOTE}`);
const COMMIT = /#[\da-f]{40}$/;
/** pnpm may lock a URL without the hash of its content. */
const UNHASHED_TARBALL = /\{tarball: (?![^}\n]{0,300}[\da-f]{40})/;
/** Each is searched for in the whole lock file. */
const MOST_REMOTE_RANGES = 50;
const PATH_IN_YAML = /\b(file|link):|: +["']?\.\.?\/|\.(tgz|tar)\b/;
const RELATIVE_IMPORT = /["'`]\.\.?\/|__dirname/;

const SOURCE = /\.[cm]?[jt]sx?$/;

/** pnpm then copies a workspace's members into `node_modules`. */
const INJECTS = /"injected"|inject-?workspace-?packages/i;

/** The build changes or removes these after the install. */
const REWRITTEN = /^(\.yarn\/(cache|unplugged)\/|\.pnp\.|\.next\/|(?!node_modules\/).+\/node_modules\/)/;

/** Returns undefined if the install may depend on any file, or on a branch that may have moved. */
export function installInputsOf(bundle: Bundle, order: NodeOrder): InstallInputs | undefined {
  if (!order.installs) return undefined;
  const members = membersOf(bundle);
  const settings = [PNPM_WORKSPACE, ".npmrc", "package.json"].map((path) => textOf(bundle, path));
  if (members.some((member) => readsCode(bundle, member)) || INJECTS.test(settings.join())) return undefined;
  const remotes = members
    .flatMap((member) => rangesOf(member).match(REMOTE_RANGE) ?? [])
    .filter((range) => !COMMIT.test(range));
  const needsLock = remotes.length > 0 || REMOTE_IN_YAML.test(textOf(bundle, PNPM_WORKSPACE) ?? "");
  if (pnpmReadsFiles(bundle) || (needsLock && !isLocked(bundle, order, remotes))) return undefined;

  const isManagers = (path: string): boolean =>
    MANAGER_FILE.test(path) || path === PNPM_WORKSPACE || Object.hasOwn(LOCK_FILES, path);
  const isSource = (path: string): boolean => SOURCE.test(path) && !/\.config\.\w+$/.test(path);
  return {
    facts: order.manager,
    files: [
      bundle.files.filter(({ path }) => isManagers(path)),
      // Prisma's install script, for one, reads the project's schema.
      bundle.files.filter(({ path }) => isManagers(path) || !isSource(path)),
    ],
    onlyFills: isInstallOnly(bundle, order, members) ? ["node_modules"] : undefined,
    needsLock,
  };
}

function readsCode(bundle: Bundle, member: Member): boolean {
  const { folder, manifest } = member;
  return (
    Object.keys(Object(manifest.scripts)).some((name) => OWN_SCRIPT.test(name)) ||
    [LOCAL_RANGE, BARE_PATH].some((pattern) => pattern.test(rangesOf(member))) ||
    // The install makes a member's programs executable, and compiles its native code.
    (folder !== "." && manifest.bin !== undefined) ||
    hasFile(bundle, folder === "." ? "binding.gyp" : `${folder}/binding.gyp`)
  );
}

/** Whether pnpm's settings take a package from a path, or its hooks import another file. */
function pnpmReadsFiles(bundle: Bundle): boolean {
  const hooks = [".pnpmfile.cjs", ".pnpmfile.mjs"].map((path) => textOf(bundle, path));
  return PATH_IN_YAML.test(textOf(bundle, PNPM_WORKSPACE) ?? "") || RELATIVE_IMPORT.test(hooks.join());
}

/** A lock file repeats each range that it has resolved. One that is out of date lacks the new ones. */
function isLocked(bundle: Bundle, { manager }: NodeOrder, ranges: string[]): boolean {
  const lock = manager.lockFile && textOf(bundle, manager.lockFile);
  if (!lock || ranges.length > MOST_REMOTE_RANGES || UNHASHED_TARBALL.test(lock)) return false;
  // These follow a whole range. npm has an override only in its resolved form, with a commit after it.
  const ends = manager.name === "npm" ? ['"', "#"] : ['"', "'", ":", ",", "\r", "\n"];
  return ranges.every((range) => ends.some((end) => lock.includes(range + end)));
}

function rangesOf({ manifest }: Member): string {
  return JSON.stringify(RANGE_FIELDS.map((field) => manifest[field]));
}

/** In a workspace, `node_modules` has files that are made from the members' code. */
function isInstallOnly(bundle: Bundle, order: NodeOrder, members: Member[]): boolean {
  const isWorkspace = hasFile(bundle, PNPM_WORKSPACE) || members.some(({ manifest }) => manifest.workspaces);
  const hasSteps = order.command || order.scriptFolder || order.compiles;
  return !(hasSteps || isWorkspace || bundle.files.some(({ path }) => REWRITTEN.test(path)));
}
