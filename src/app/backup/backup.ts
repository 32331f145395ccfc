import { existsSync, statSync } from "node:fs";
import { remoteAdministration } from "#app/administration-link.ts";
import { VERSION } from "#app/assets.ts";
import type { DataDirectory } from "#app/data-directory.ts";
import { untilAborted, withDeadline } from "#support/async.ts";
import { messageOf, Problem } from "#support/problem.ts";
import type { Manifest } from "./backup-file.ts";
import { outsideStoresOf } from "./outside-stores.ts";
import { type BackupOptions, saveBackup } from "./save.ts";
import { Snapshot } from "./snapshot.ts";

const FLUSH_WAIT_MS = 10_000;

/** Works whether or not the server runs, and whichever release it is. */
export function backUp(
  directory: DataDirectory,
  file: string,
  { signal, warn }: BackupOptions,
): Promise<Manifest> {
  return saveBackup(file, signal, {
    dataDirectory: directory.path,
    check: () => checkInstallation(directory),
    async collect(scratch, cleanUp) {
      const outsideStores = directory.announcedOutsideStores() ?? guessOutsideStores(directory);
      const manifest = { release: VERSION, takenAt: new Date().toISOString(), outsideStores };
      if (!outsideStores.includes("SLESS_DATABASE_URL")) await flushHistory(directory, { signal, warn });
      const snapshot = cleanUp.use(await Snapshot.take(directory, signal));
      await snapshot.copyDatabases(scratch, signal);
      return { manifest, entries: snapshot.entries() };
    },
  });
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
