import { closeSync, type Dirent, existsSync, fstatSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { backup, DatabaseSync } from "node:sqlite";
import type { DataDirectory } from "#app/data-directory.ts";
import { pause } from "#support/async.ts";
import { ignoringSystemError, messageOf, Problem } from "#support/problem.ts";
import type { Entry } from "./backup-file.ts";
import { FILES, FOLDERS, isKept } from "./contents.ts";

const BUSY_TIMEOUT_MS = 30_000;
const PAGES_PER_STEP = 4096;
const TRIES_WITHOUT_LOCK = 200;
const MOST_TRIES = 10_000;

/**
 * A data directory as a crash would have left it at one instant, so the server's own recovery makes it whole.
 * A read transaction holds each database at that instant, and an open descriptor holds each file that the server
 * removes later. Neither makes the server wait, and both end with this process.
 */
export class Snapshot implements Disposable {
  readonly #databases = new Map<string, DatabaseSync>();
  readonly #descriptors = new Map<string, number>();

  private constructor(private readonly directory: DataDirectory) {}

  static async take(
    directory: DataDirectory,
    signal: AbortSignal,
    triesWithoutLock = TRIES_WITHOUT_LOCK,
  ): Promise<Snapshot> {
    const snapshot = new Snapshot(directory);
    try {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        if (tries < triesWithoutLock ? snapshot.#try() : snapshot.#tryWithLock()) return snapshot;
        await pause(Math.random() * 10, signal);
      }
      throw new Problem("unavailable", `${directory.path} changes without a pause. Try again later.`);
    } catch (error) {
      snapshot[Symbol.dispose]();
      throw error;
    }
  }

  /** Copies the databases into the folder, and releases them, since their logs grow while they are held. */
  async copyDatabases(folder: string, signal: AbortSignal): Promise<void> {
    for (const [name, database] of this.#databases) {
      const copy = join(folder, name);
      await backup(database, copy, { rate: PAGES_PER_STEP, progress: () => signal.throwIfAborted() });
      database.close();
      this.#databases.delete(name);
      this.#checkCopy(name, copy);
      this.#descriptors.set(name, openSync(copy, "r"));
    }
  }

  /** The descriptors stay the snapshot's. */
  entries(): Entry[] {
    return [...this.#descriptors]
      .map(([path, descriptor]) => ({ path, descriptor, size: fstatSync(descriptor).size }))
      .sort((a, b) => a.path.localeCompare(b.path, "en"));
  }

  [Symbol.dispose](): void {
    for (const database of this.#databases.values()) database.close();
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
  }

  /**
   * The instant is when the history's transaction begins. The try holds if the queues did not change around it, and
   * the objects did not change since before the files were listed, so that every file which they name is held.
   */
  #try(): boolean {
    for (const database of this.#databases.values()) if (database.isTransaction) database.exec("ROLLBACK");
    const objectsBefore = this.#versionOf("objects.db");
    this.#holdFiles();
    const queuesBefore = this.#versionOf("queues.db");
    this.#begin("history.db");
    return this.#begin("queues.db") === queuesBefore && this.#begin("objects.db") === objectsBefore;
  }

  /** For a server that changes objects faster than its files can be listed. It waits for one listing. */
  #tryWithLock(): boolean {
    using writer = new DatabaseSync(this.directory.file("objects.db"), { timeout: BUSY_TIMEOUT_MS });
    writer.exec("BEGIN IMMEDIATE");
    return this.#try();
  }

  #begin(name: string): unknown {
    const database = this.#open(name);
    database?.exec("BEGIN");
    return database && this.#versionOf(name);
  }

  /** It changes with each commit of another process. Reading it also starts a transaction that was only declared. */
  #versionOf(name: string): unknown {
    try {
      return this.#open(name)?.prepare("PRAGMA data_version").get()?.data_version;
    } catch (error) {
      throw new Problem("unavailable", `Cannot read ${this.directory.file(name)}: ${messageOf(error)}.`);
    }
  }

  /** The server makes `queues.db` with its first message. As root, SQLite gives its own files the database's owner. */
  #open(name: string): DatabaseSync | undefined {
    const path = this.directory.file(name);
    if (!this.#databases.has(name) && existsSync(path))
      this.#databases.set(name, new DatabaseSync(path, { readOnly: true, timeout: BUSY_TIMEOUT_MS }));
    return this.#databases.get(name);
  }

  #holdFiles(): void {
    const paths = new Set([...FILES, ...FOLDERS.flatMap((folder) => this.#filesIn(folder))]);
    for (const [path, descriptor] of this.#descriptors) {
      if (paths.delete(path)) continue;
      closeSync(descriptor);
      this.#descriptors.delete(path);
    }
    for (const path of paths) {
      const descriptor = unlessGone(() => openSync(this.directory.file(path), "r"));
      if (descriptor !== undefined) this.#descriptors.set(path, descriptor);
    }
  }

  #filesIn(folder: string): string[] {
    const list = (): Dirent[] => readdirSync(this.directory.file(folder), { withFileTypes: true });
    return (unlessGone(list) ?? []).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      if (!isKept(path)) return [];
      if (entry.isDirectory()) return this.#filesIn(path);
      if (entry.isFile()) return [path];
      throw new Problem(
        "invalid",
        `${this.directory.file(path)} is a link or a special file. Put what it stands for in its place.`,
      );
    });
  }

  /** A backup of a damaged database would look sound, and in time push out those that are. */
  #checkCopy(name: string, copy: string): void {
    let verdict: unknown;
    try {
      // An immutable database needs no other file, and so no more room.
      using database = new DatabaseSync(`${Bun.pathToFileURL(copy)}?immutable=1`, { readOnly: true });
      verdict = database.prepare("PRAGMA quick_check(1)").get()?.quick_check;
    } catch (error) {
      verdict = messageOf(error);
    }
    if (verdict !== "ok")
      throw new Problem("unavailable", `${this.directory.file(name)} is damaged: ${verdict}`);
  }
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return ignoringSystemError("ENOENT")(error);
  }
}
