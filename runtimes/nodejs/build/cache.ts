// The function's build cache: one tar file for each install and each tool.
import { mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  CACHE_FOLDER,
  CACHE_LIFETIME_MS,
  CACHE_SIZE_VARIABLE,
  type CacheOrder,
  DEFAULT_CACHE_MB,
  MOST_CACHED_FUNCTIONS,
} from "#languages/build-order.ts";
import type { Build } from "./build.ts";
import { entriesUnder, remove } from "./files.ts";

const TAR_HEADER_BYTES = 1024;

export class Cache {
  readonly #top = join(tmpdir(), CACHE_FOLDER);
  readonly #folder: string;
  readonly #used = new Set<string>();
  readonly #saved: string[] = [];

  constructor(
    private readonly build: Build,
    { folder, keys }: CacheOrder,
  ) {
    this.#folder = join(this.#top, folder);
    // An install that this build cannot use would count against its disk limit.
    this.#keepOnly((name) => keys.includes(name) || /^tool-\w+$/.test(name));
  }

  /** Unpacks an entry into a new folder. Resolves to the time when it was saved, or to nothing if there is none. */
  async restore(key: string, target: string): Promise<number | undefined> {
    const entry = join(this.#folder, key);
    const savedAt = timeOf(entry);
    if (isExpired(savedAt)) return undefined;
    mkdirSync(target, { recursive: true });
    if (await this.#tar(["-x", "-o", "-f", entry, "-C", target])) {
      this.#used.add(key);
      return savedAt;
    }
    remove(target);
    return undefined;
  }

  async save(key: string, root: string, paths: string[]): Promise<void> {
    const mostMb = Number(process.env[CACHE_SIZE_VARIABLE] ?? DEFAULT_CACHE_MB);
    if (sizeOf(paths.map((path) => join(root, path))) > mostMb * 1024 * 1024)
      return this.build.log(`The install is not cached, since it has more than ${mostMb} MB.`);
    const [entry, draft] = [join(this.#folder, key), join(this.#folder, `${key}.${process.pid}`)];
    this.#used.add(key);
    this.#saved.push(entry);
    ifPossible(() => mkdirSync(this.#folder, { recursive: true }));
    if (await this.#tar(["-c", "-f", draft, "-C", root, ...paths.map((path) => `./${path}`)]))
      ifPossible(() => renameSync(draft, entry));
  }

  /** For a build that has failed, perhaps because of what it installed. */
  discardSaved(): void {
    ifPossible(() => remove(...this.#saved));
  }

  /** Keeps only what this build used. Fission's builder has other functions' caches too, of which the newest stay. */
  prune(): void {
    this.#keepOnly((name) => this.#used.has(name));
    ifPossible(() => {
      const others = readdirSync(this.#top)
        .map((name) => join(this.#top, name))
        .filter((path) => path !== this.#folder)
        .sort((a, b) => timeOf(b) - timeOf(a));
      remove(
        ...others.filter((path, index) => index >= MOST_CACHED_FUNCTIONS - 1 || isExpired(timeOf(path))),
      );
    });
  }

  #keepOnly(isKept: (name: string) => boolean): void {
    ifPossible(() => {
      for (const name of readdirSync(this.#folder))
        if (!isKept(name) || isExpired(timeOf(join(this.#folder, name)))) remove(join(this.#folder, name));
    });
  }

  async #tar(words: string[]): Promise<boolean> {
    return !(await this.build.run(["tar", ...words], { env: process.env, isQuiet: true })).failure;
  }
}

/** A build succeeds even if its cache cannot be written, or another build changes it meanwhile. */
function ifPossible(work: () => void): void {
  try {
    work();
  } catch {}
}

function timeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function isExpired(savedAt: number): boolean {
  return Date.now() - savedAt > CACHE_LIFETIME_MS;
}

function sizeOf(paths: string[]): number {
  return paths
    .filter((path) => statSync(path).isDirectory())
    .flatMap((folder) => [...entriesUnder(folder)])
    .reduce((sum, { path, entry }) => sum + TAR_HEADER_BYTES + (entry.isFile() ? statSync(path).size : 0), 0);
}
