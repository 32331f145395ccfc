import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { DataDirectory } from "#app/data-directory.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { type Manifest, readBackup } from "./backup-file.ts";
import { DATABASES, machineLayout, REQUIRED } from "./contents.ts";
import { explained, nameOf, openSource, syncFolder, writeNewFile } from "./files.ts";
import { Replacement } from "./replacement.ts";

/** Inside the data directory, since that may be a disk of its own, in a folder that its user cannot write. */
const STAGING = "restoring";

export interface RestoreOptions {
  /** Whether an installation that is there may be moved aside. */
  replace?: boolean;
  signal: AbortSignal;
}

export interface Restored extends Manifest {
  /** The folder that holds the earlier installation, if there was one. */
  replaced?: string;
}

/** As root, this process becomes the directory's owner for good. */
export async function restore(
  directory: DataDirectory,
  file: string,
  { replace, signal }: RestoreOptions,
): Promise<Restored> {
  try {
    const source = openSource(file);
    becomeOwnerOf(directory.path);
    using cleanUp = new DisposableStack();
    if (!existsSync(directory.path)) cleanUp.defer(() => removeIfUnused(directory));
    directory.lock(() => checkNotForeign(directory));
    cleanUp.defer(() => directory.release());

    const replacement = new Replacement(directory);
    if (replacement.findsInstallation && !replace) {
      throw new Problem(
        "already_exists",
        `${directory.path} holds an installation. Name another --data-dir, or add --replace, which moves it aside.`,
      );
    }
    const staging = new DataDirectory(directory.file(STAGING));
    const removeStaging = (): void => rmSync(staging.path, { recursive: true, force: true });
    cleanUp.defer(() => replacement.abandonUnlessBegun());
    cleanUp.defer(removeStaging);
    replacement.prepare();
    removeStaging();

    const manifest = await unpack(source, staging, signal);
    checkFormats(staging);
    signal.throwIfAborted();
    return { ...manifest, replaced: replacement.moveIn(staging) };
  } catch (error) {
    throw new Problem(
      "unavailable",
      `${nameOf(file)} was not restored. ${explained(error, directory.path, signal)}`,
    );
  }
}

/** The server must own its files, and root should not write where another user can place links. */
function becomeOwnerOf(path: string): void {
  let nearest = path;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const { uid, gid } = statSync(nearest);
  if (process.getuid?.() !== 0 || uid === 0) return;
  process.setgroups?.([gid]);
  process.setgid?.(gid);
  process.setuid?.(uid);
}

/** A server would take a stranger's folder named `run` for its own. A damaged installation may be restored over. */
function checkNotForeign(directory: DataDirectory): void {
  if (!REQUIRED.some((name) => existsSync(directory.file(name)))) directory.checkFormat();
}

function removeIfUnused(directory: DataDirectory): void {
  if (!existsSync(directory.path) || existsSync(directory.file("installation.json")) || directory.isInUse())
    return;
  rmSync(directory.file("lock"), { force: true });
  rmdirSync(directory.path);
}

async function unpack(source: Readable, staging: DataDirectory, signal: AbortSignal): Promise<Manifest> {
  const folders = new Set<string>();
  const save = (path: string, content: AsyncIterable<Uint8Array>): Promise<void> => {
    mkdirSync(staging.file(dirname(path)), { recursive: true, mode: 0o700 });
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) folders.add(folder);
    return writeNewFile(staging.file(path), content);
  };
  const manifest = await readBackup(source, save, signal, machineLayout);
  for (const folder of folders) syncFolder(staging.file(folder));
  return manifest;
}

/** Earlier formats stay as they are until a server starts, so the release that wrote them can run on them too. */
function checkFormats(staging: DataDirectory): void {
  try {
    staging.checkFormat();
  } catch (error) {
    throw new Problem("invalid", `Its installation.json is refused: ${messageOf(error)}`);
  }
  for (const [name, newest] of Object.entries(DATABASES)) {
    if (!existsSync(staging.file(name))) continue;
    using database = new Database(staging.file(name));
    const format =
      database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
    if (format > newest) {
      throw new Problem(
        "invalid",
        `Its ${name} has format ${format}, and this release reads up to ${newest}. Upgrade sless.`,
      );
    }
  }
}
