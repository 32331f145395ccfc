import type { Stats } from "node:fs";
import { lstat, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { coded, say } from "#support/messages/index.ts";
import { Problem, systemCodeOf } from "#support/problem.ts";
import { type Bundle, bundleOf } from "./bundle.ts";
import { DiskTree, unreadable } from "./disk-tree.ts";
import { exclusionOf } from "./excludes.ts";
import { type ArchiveLimits, checkZippedSize, SizeCounter } from "./limits.ts";
import { quoted } from "./paths.ts";
import { bundleOfTree, type FolderNode } from "./tree.ts";
import { isZip } from "./zip.ts";
import { zipTree } from "./zip-tree.ts";

export interface ReadOptions {
  /** Patterns as in `.gitignore`, applied after `defaultExcludes`. */
  excludes?: readonly string[];
  limits?: ArchiveLimits;
}

/** A user's own directory: links are followed wherever they lead. `not_found` means that it is missing. */
export async function readDirectory(
  directory: string,
  { excludes, limits }: ReadOptions = {},
): Promise<Bundle> {
  const subject = say("subject_directory", { path: quoted(directory) });
  const { real, stats } = await locate(expandHome(directory), subject);
  if (!stats.isDirectory())
    throw new Problem("invalid", coded("not_a_directory", { subject: quoted(directory) }));
  const root = new DiskTree(real, "anywhere").folder();
  return bundleOfTree(root, { subject, isExcluded: exclusionOf(excludes), limits });
}

/** Reads the output of an untrusted build. Nothing outside the directory is ever read. */
export async function readBuildOutput(directory: string, limits?: ArchiveLimits): Promise<Bundle> {
  const subject = say("subject_build_output");
  // The build may have made the directory itself, and could have made it a link.
  const own = await lstat(resolve(directory)).catch((error) => failToLocate(subject, error));
  if (!own.isDirectory()) throw new Problem("invalid", coded("not_a_directory", { subject }));
  const { real } = await locate(directory, subject);
  return bundleOfTree(new DiskTree(real, "inside").folder(), { subject, limits });
}

/** Reads a zip, detected by its content, or else a single file. Excludes do not apply to a single file. */
export async function readCodePath(path: string, { excludes, limits }: ReadOptions = {}): Promise<Bundle> {
  const { real, stats } = await locate(expandHome(path), say("subject_file", { path: quoted(path) }));
  if (!stats.isFile()) throw new Problem("invalid", coded("not_zip_or_file", { path: quoted(path) }));
  const file = new DiskTree(dirname(real), "anywhere").file(real, stats);

  const start = await Bun.file(real)
    .slice(0, 4)
    .bytes()
    .catch((error) => failToLocate(quoted(path), error));
  if (isZip(start)) {
    checkZippedSize(file.size, limits);
    return (await unpackUserZip(await file.read(), { excludes, limits })).bundle;
  }
  const name = basename(path);
  new SizeCounter(limits).addFile(name, file.size);
  return bundleOf([{ path: name, content: await file.read(), executable: file.executable }]);
}

export interface UserZip {
  bundle: Bundle;
  /** The files and folders that were excluded. A folder's path ends in `/`. */
  leftOut: string[];
}

/** `openUserZip` on this thread. */
export async function unpackUserZip(
  bytes: Uint8Array,
  { excludes, limits }: ReadOptions = {},
): Promise<UserZip> {
  const root = await unwrapped(await zipTree(bytes, limits, normalisePath));
  const exclusion = exclusionOf(excludes);
  const leftOut: string[] = [];
  const isExcluded = (path: string): boolean => exclusion(path) && leftOut.push(path) > 0;
  return { bundle: await bundleOfTree(root, { subject: say("subject_zip"), isExcluded, limits }), leftOut };
}

/** `readZip` on this thread, for use inside a task. */
export async function bundleOfZip(bytes: Uint8Array, limits?: ArchiveLimits): Promise<Bundle> {
  const root = await zipTree(bytes, limits, withoutDots);
  return bundleOfTree(root, { subject: say("subject_zip"), limits });
}

function normalisePath(storedName: string): string {
  return withoutDots(storedName.replaceAll("\\", "/"));
}

/** Some archivers store `a/b` as `./a/b`. */
function withoutDots(storedName: string): string {
  return storedName.replace(/(?<=^|\/)\.\//g, "");
}

const OS_METADATA_FILES = ["__MACOSX", ".DS_Store", "Thumbs.db"];

/** Zipping a folder, rather than its contents, puts everything one level down. */
async function unwrapped(root: FolderNode): Promise<FolderNode> {
  const [name, ...others] = (await root.names()).filter((each) => !OS_METADATA_FILES.includes(each));
  if (name === undefined || others.length > 0 || exclusionOf()(`${name}/`)) return root;
  const only = await root.open(name);
  return only.kind === "folder" ? only : root;
}

function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}

async function locate(path: string, subject: string): Promise<{ real: string; stats: Stats }> {
  if (path === "") throw new Problem("invalid", coded("code_path_empty"));
  try {
    const real = await realpath(path);
    return { real, stats: await lstat(real) };
  } catch (error) {
    return failToLocate(subject, error);
  }
}

function failToLocate(subject: string, cause: unknown): never {
  if (systemCodeOf(cause) === "ENOENT")
    throw new Problem("not_found", coded("code_path_missing", { subject }), { cause });
  throw new Problem("invalid", `${subject} ${unreadable(cause)}.`, { cause });
}
