import { existsSync, mkdtempSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { isInside } from "#support/files.ts";
import { Problem } from "#support/problem.ts";
import { beginsAsBackup, type Entry, type Manifest, writeBackup } from "./backup-file.ts";
import { explained, STANDARD_STREAM, syncFolder, writeNewFile } from "./files.ts";

export interface BackupOptions {
  signal: AbortSignal;
  warn(message: string): void;
}

export interface BackupSource {
  /** The backup may not be put there. */
  dataDirectory?: string;
  /** Throws if there is nothing to back up. */
  check(): unknown;
  /** The folder and the stack last until the backup is written. */
  collect(scratch: string, cleanUp: DisposableStack): Promise<{ manifest: Manifest; entries: Entry[] }>;
}

/** The file appears only once it is whole and on disk. */
export async function saveBackup(file: string, signal: AbortSignal, source: BackupSource): Promise<Manifest> {
  let folder = file === STANDARD_STREAM ? tmpdir() : dirname(file);
  try {
    await source.check();
    const target = file === STANDARD_STREAM ? undefined : await checkedTarget(file, source.dataDirectory);
    if (target) folder = dirname(target);
    using cleanUp = new DisposableStack();
    const scratch = mkdtempSync(join(folder, ".sless-backup-"));
    cleanUp.defer(() => rmSync(scratch, { recursive: true, force: true }));

    const { manifest, entries } = await source.collect(scratch, cleanUp);
    if (!target) folder = "standard output";

    const draft = join(scratch, "draft");
    const write = (chunks: AsyncIterable<Uint8Array>): Promise<void> =>
      target ? writeNewFile(draft, chunks) : pipeline(chunks, process.stdout);
    await writeBackup(manifest, entries, write, signal);
    if (target) {
      renameSync(draft, target);
      syncFolder(folder);
    }
    return manifest;
  } catch (error) {
    throw new Problem("unavailable", `No backup was made. ${explained(error, folder, signal)}`);
  }
}

/** Resolves to the file's real path. A slip of the hand must not cost a file, so only a backup is replaced. */
async function checkedTarget(file: string, dataDirectory?: string): Promise<string> {
  const present = statSync(file, { throwIfNoEntry: false });
  if (present?.isDirectory() || file.endsWith("/"))
    throw new Problem("invalid", `${file} is a folder. Name a file in it, such as sless.tar.gz.`);
  if (present && !(present.isFile() && (present.size === 0 || (await beginsAsBackup(file)))))
    throw new Problem("invalid", `${file} exists, and is not a backup. Choose another name.`);
  if (!existsSync(dirname(file))) throw new Problem("not_found", `There is no folder ${dirname(file)}.`);

  const target = present ? realpathSync(file) : join(realpathSync(dirname(file)), basename(file));
  if (dataDirectory && isInside(target, realpathSync(dataDirectory)))
    throw new Problem("invalid", `${file} is inside the data directory, and would be lost with it.`);
  return target;
}
