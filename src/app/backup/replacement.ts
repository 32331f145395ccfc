import { copyFileSync, existsSync, lstatSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type DataDirectory, RESTORING } from "#app/data-directory.ts";
import { replaceFile } from "#support/durable-file.ts";
import { parseJson } from "#support/json.ts";
import { DATABASES, FILES, FOLDERS } from "./contents.ts";
import { syncFolder } from "./files.ts";

const MARKER = "installation.json";

const RESTORED = [...FILES, ...Object.keys(DATABASES), ...FOLDERS].filter((name) => name !== MARKER);

/** SQLite would apply an earlier log to the restored database, and the last two have an earlier token and address. */
const REPLACED = [
  ...RESTORED,
  ...Object.keys(DATABASES).flatMap((name) => [`${name}-wal`, `${name}-shm`]),
  ...["env", "server.json"],
];

/** What `installation.json` holds meanwhile. */
interface Marker {
  format: typeof RESTORING;
  /** The folder of the earlier installation. */
  replaced?: string;
  /** Whether all of that is in its folder, so that whatever is left came from a backup. */
  isCleared: boolean;
}

/**
 * Puts unpacked files in a locked data directory. That takes several renames, so until the last one a marker keeps
 * servers away, and tells the next restore how to go on.
 */
export class Replacement {
  /** One that no earlier restore has begun to move. */
  readonly findsInstallation: boolean;
  #marker?: Marker;
  #isOnlyReserved = false;

  constructor(private readonly directory: DataDirectory) {
    const present = this.#has(MARKER) ? Object(parseJson(readFileSync(directory.file(MARKER), "utf8"))) : {};
    if (present.format === RESTORING) this.#marker = present;
    this.findsInstallation = !this.#marker && [MARKER, ...REPLACED].some((name) => this.#has(name));
  }

  /** After a crash, a server would otherwise start an empty installation where the restored one is expected. */
  prepare(): void {
    if (this.findsInstallation || this.#marker) return;
    this.#marker = this.#mark({ isCleared: true });
    this.#isOnlyReserved = true;
  }

  abandonUnlessBegun(): void {
    if (this.#isOnlyReserved) rmSync(this.directory.file(MARKER));
  }

  /** Returns the folder of the earlier installation, if there was one. */
  moveIn(staging: DataDirectory): string | undefined {
    const { directory } = this;
    this.#isOnlyReserved = false;
    const { replaced, isCleared } = this.#marker ?? this.#beginMovingAside();
    if (replaced && !isCleared) this.#moveAside(replaced);

    for (const name of REPLACED) rmSync(directory.file(name), { recursive: true, force: true });
    for (const name of RESTORED)
      if (existsSync(staging.file(name))) renameSync(staging.file(name), directory.file(name));
    syncFolder(directory.path);
    renameSync(staging.file(MARKER), directory.file(MARKER));
    syncFolder(directory.path);
    return replaced && directory.file(replaced);
  }

  #beginMovingAside(): Marker {
    const folder = mkdtempSync(this.directory.file(`replaced-${new Date().toISOString().slice(0, 10)}-`));
    if (this.#has(MARKER)) copyFileSync(this.directory.file(MARKER), join(folder, MARKER));
    return this.#mark({ replaced: basename(folder), isCleared: false });
  }

  #moveAside(replaced: string): void {
    const folder = this.directory.file(replaced);
    for (const name of REPLACED)
      if (this.#has(name)) renameSync(this.directory.file(name), join(folder, name));
    syncFolder(folder);
    this.#mark({ replaced, isCleared: true });
  }

  #mark(progress: Omit<Marker, "format">): Marker {
    const marker: Marker = { format: RESTORING, ...progress };
    replaceFile(this.directory.file(MARKER), `${JSON.stringify(marker)}\n`);
    syncFolder(this.directory.path);
    return marker;
  }

  #has(name: string): boolean {
    return lstatSync(this.directory.file(name), { throwIfNoEntry: false }) !== undefined;
  }
}
