// `sless backup` and `sless restore`.
import { statSync } from "node:fs";
import { backUp } from "#app/backup/backup.ts";
import { STANDARD_STREAM } from "#app/backup/files.ts";
import { notesOnOutsideStores } from "#app/backup/outside-stores.ts";
import { restore as restoreInto } from "#app/backup/restore.ts";
import { DataDirectory } from "#app/data-directory.ts";
import { MB } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { say, tell } from "./output.ts";

export async function backup(file: string, { dataDir }: { dataDir?: string }): Promise<void> {
  checkName(file, process.stdout);
  const directory = new DataDirectory(dataDir);
  const { outsideStores } = await backUp(directory, file, { signal: stopSignal(), warn });
  for (const note of notesOnOutsideStores(outsideStores)) warn(note);
  if (file !== STANDARD_STREAM)
    say(`Backed up ${directory.path} to ${file} (${Math.ceil(statSync(file).size / MB)} MB).`);
}

export async function restore(
  file: string,
  { dataDir, replace }: { dataDir?: string; replace?: boolean },
): Promise<void> {
  checkName(file, process.stdin);
  const directory = new DataDirectory(dataDir);
  const restored = await restoreInto(directory, file, { replace, signal: stopSignal() });
  for (const note of notesOnOutsideStores(restored.outsideStores)) warn(note);
  say(`Restored the backup of ${restored.takenAt} to ${directory.path}.`);
  if (restored.replaced)
    say(`The earlier installation is in ${restored.replaced}. Remove it once you no longer need it.`);
}

function checkName(file: string, stream: { isTTY?: boolean }): void {
  if (file === "") throw new Problem("invalid", "The file's name is empty.");
  if (file === STANDARD_STREAM && stream.isTTY)
    throw new Problem("invalid", "A backup cannot pass through a terminal. Name a file, or use a pipe.");
}

function warn(message: string): void {
  tell(`Warning: ${message}`);
}
