import { open } from "node:fs/promises";
import { systemCodeOf } from "#support/problem.ts";

/**
 * Waits for a database's write-ahead log to reach the disk, which SQLite would do on the thread that serves calls. While
 * a build keeps the disk busy, that takes longer than many calls.
 */
export class LogSync {
  #latest: Promise<void> = Promise.resolve();
  #isQueued = false;

  constructor(private readonly databasePath: string) {}

  /** Call it after a commit. The commits that are made during one sync share the next. */
  request(): Promise<void> {
    if (this.#isQueued) return this.#latest;
    this.#isQueued = true;
    const sync = (): Promise<void> => this.#sync();
    this.#latest = this.#latest.then(sync, sync);
    return this.#latest;
  }

  /** Resolves once every commit so far is on disk. */
  settled(): Promise<void> {
    return this.#latest.catch(() => this.request());
  }

  async #sync(): Promise<void> {
    this.#isQueued = false;
    try {
      // SQLite has no lock on this file, so closing it releases none.
      await using log = await open(`${this.databasePath}-wal`, "r+");
      await log.datasync();
    } catch (error) {
      // A database that has been closed has no log, and is on disk.
      if (systemCodeOf(error) !== "ENOENT") throw error;
    }
  }
}
