import { existsSync, mkdtempSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { remoteAdministration } from "#app/administration-link.ts";
import { VERSION } from "#app/assets.ts";
import type { DataDirectory } from "#app/data-directory.ts";
import { untilAborted, withDeadline } from "#support/async.ts";
import { isInside } from "#support/files.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { beginsAsBackup, type Manifest, writeBackup } from "./backup-file.ts";
import { explained, STANDARD_STREAM, syncFolder, writeNewFile } from "./files.ts";
import { outsideStoresOf } from "./outside-stores.ts";
import { Snapshot } from "./snapshot.ts";

const FLUSH_WAIT_MS = 10_000;

export interface BackupOptions {
  signal: AbortSignal;
  warn(message: string): void;
}

/** Works whether or not the server runs, and whichever release it is. */
export async function backUp(
  directory: DataDirectory,
  file: string,
  { signal, warn }: BackupOptions,
): Promise<Manifest> {
  let folder = file === STANDARD_STREAM ? tmpdir() : dirname(file);
  try {
    checkInstallation(directory);
    const target = file === STANDARD_STREAM ? undefined : await checkedTarget(file, directory);
    if (target) folder = dirname(target);
    await using cleanUp = new AsyncDisposableStack();
    const scratch = mkdtempSync(join(folder, ".sless-backup-"));
    cleanUp.defer(() => rmSync(scratch, { recursive: true, force: true }));

    const outsideStores = directory.announcedOutsideStores() ?? guessOutsideStores(directory);
    const manifest = { release: VERSION, takenAt: new Date().toISOString(), outsideStores };
    if (!outsideStores.includes("SLESS_DATABASE_URL")) await flushHistory(directory, { signal, warn });
    using snapshot = await Snapshot.take(directory, signal);
    await snapshot.copyDatabases(scratch, signal);
    if (!target) folder = "standard output";

    const draft = join(scratch, "draft");
    const write = (chunks: AsyncIterable<Uint8Array>): Promise<void> =>
      target ? writeNewFile(draft, chunks) : pipeline(chunks, process.stdout);
    await writeBackup(manifest, snapshot.entries(), write, signal);
    if (target) {
      renameSync(draft, target);
      syncFolder(folder);
    }
    return manifest;
  } catch (error) {
    throw new Problem("unavailable", `No backup was made. ${explained(error, folder, signal)}`);
  }
}

function checkInstallation(directory: DataDirectory): void {
  try {
    if (statSync(directory.file("installation.json"), { throwIfNoEntry: false })) directory.checkFormat();
  } catch (error) {
    throw new Problem("unavailable", `Cannot read ${directory.path}: ${messageOf(error)}`);
  }
  directory.signingKey();
  const missing = ["installation.json", "objects.db"].find((name) => !existsSync(directory.file(name)));
  if (missing) throw new Problem("not_found", `${directory.file(missing)} is missing.`);
}

/** Resolves to the file's real path. A slip of the hand must not cost a file, so only a backup is replaced. */
async function checkedTarget(file: string, directory: DataDirectory): Promise<string> {
  const present = statSync(file, { throwIfNoEntry: false });
  if (present?.isDirectory() || file.endsWith("/"))
    throw new Problem("invalid", `${file} is a folder. Name a file in it, such as sless.tar.gz.`);
  if (present && !(present.isFile() && (present.size === 0 || (await beginsAsBackup(file)))))
    throw new Problem("invalid", `${file} exists, and is not a backup. Choose another name.`);
  if (!existsSync(dirname(file))) throw new Problem("not_found", `There is no folder ${dirname(file)}.`);

  const target = present ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file));
  if (isInside(target, realpathSync(directory.path)))
    throw new Problem("invalid", `${file} is inside the data directory, and would be lost with it.`);
  return target;
}

/** Release 0.1.20 notes none, so this command's environment has to stand for the server's. */
function guessOutsideStores(directory: DataDirectory): string[] {
  const hasDatabase = process.env.SLESS_DATABASE_URL || !existsSync(directory.file("history.db"));
  return outsideStoresOf({ ...process.env, SLESS_DATABASE_URL: hasDatabase });
}

/** A server holds its latest calls and logs in memory, and writes them before it answers a question on usage. */
async function flushHistory(directory: DataDirectory, { signal, warn }: BackupOptions): Promise<void> {
  // The address of a server that has ended may be another program's by now.
  const url = directory.isInUse() && directory.announcedUrl();
  if (!url) return;
  const failure = await Promise.race([
    remoteAdministration(url, directory.signingKey())
      .usage("1970-01")
      .then(() => undefined, messageOf),
    untilAborted(withDeadline(signal, FLUSH_WAIT_MS)).then(() => "It did not answer in time."),
  ]);
  signal.throwIfAborted();
  if (failure)
    warn(`The server did not write out its latest calls and logs, so they may be missing. ${failure}`);
}
