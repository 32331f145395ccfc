// Chooses the package manager that the project's author used.

import type { Bundle } from "#bundle/index.ts";
import type { PackageManager } from "#languages/build-order.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import { say } from "#support/messages/index.ts";
import { LONGEST_RANGE } from "./engines.ts";
import { usualRelease } from "./manager-releases.ts";
import { membersOf } from "./start-script.ts";

/** The lock files are listed in order of precedence. */
export const LOCK_FILES: Record<string, string> = {
  "npm-shrinkwrap.json": "npm",
  "package-lock.json": "npm",
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "deno.lock": "deno",
};

export const PNPM_WORKSPACE = "pnpm-workspace.yaml";

type Family = "npm" | "pnpm" | "yarn";

export function managerOf(
  bundle: Bundle,
  manifest: Record<string, unknown>,
): { manager: PackageManager; warnings: string[] } {
  const locks = Object.keys(LOCK_FILES).filter((path) => hasFile(bundle, path));
  const declared = declaredManager(manifest);
  const family =
    [declared?.name, ...locks.map((path) => LOCK_FILES[path])].find(isFamily) ?? familyWithoutLock(bundle);
  const version = declared?.name === family ? declared.version : undefined;
  const lockFile = locks.find((path) => LOCK_FILES[path] === family);

  const instead = lockFile
    ? say("installed_from_lock", { manager: family, lockFile })
    : say("installed_without_lock", { manager: family });
  const warnings = locks
    .filter((path) => path !== lockFile)
    .map((path) => say("lock_file_unused", { path, instead }));
  if (declared && declared.name !== family)
    warnings.push(say("other_package_manager", { asked: declared.name, used: family }));
  const name = family === "yarn" && isBerry(bundle, version) ? "berry" : family;
  const usual = usualRelease(name, (lockFile && textOf(bundle, lockFile)) ?? "");
  const required = name === "pnpm" ? unmetRange(Object(manifest.engines).pnpm, usual) : undefined;
  return { manager: { name, version: version ?? required, usual, lockFile }, warnings };
}

/** pnpm refuses to run outside the range that `engines` gives for it. */
function unmetRange(range: unknown, release = ""): string | undefined {
  return typeof range === "string" && range.length <= LONGEST_RANGE && !Bun.semver.satisfies(release, range)
    ? range
    : undefined;
}

function isFamily(name: string | undefined): name is Family {
  return name === "npm" || name === "pnpm" || name === "yarn";
}

function declaredManager(manifest: Record<string, unknown>): { name: string; version?: string } | undefined {
  const [engine] = [Object(manifest.devEngines).packageManager].flat();
  const text = manifest.packageManager ?? (engine && `${engine.name}@${engine.version ?? ""}`);
  if (typeof text !== "string" || text === "") return undefined;
  // The hash after a plus is for Corepack's own download.
  const [name = "", version] = text.split(/[@+]/);
  return { name, version: /^[\^~>=]*\d[\w.-]*$/.test(version ?? "") ? version : undefined };
}

function familyWithoutLock(bundle: Bundle): Family {
  if (hasFile(bundle, PNPM_WORKSPACE)) return "pnpm";
  return usesWorkspaceProtocol(bundle) || hasFile(bundle, ".yarnrc.yml") ? "yarn" : "npm";
}

/** Neither npm nor Yarn 1 supports `workspace:` ranges. */
function usesWorkspaceProtocol(bundle: Bundle): boolean {
  return membersOf(bundle).some(({ manifest }) =>
    Object.values({ ...Object(manifest.dependencies), ...Object(manifest.devDependencies) }).some((range) =>
      String(range).startsWith("workspace:"),
    ),
  );
}

function isBerry(bundle: Bundle, version: string | undefined): boolean {
  if (version) return !/^\D*[01](\.|$)/.test(version);
  const lock = textOf(bundle, "yarn.lock");
  return lock?.trim()
    ? /^__metadata:/m.test(lock)
    : hasFile(bundle, ".yarnrc.yml") || usesWorkspaceProtocol(bundle);
}
