import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { KeyedLock } from "#support/async.ts";

export const repositoryRoot = join(import.meta.dir, "..", "..");

/** Kept between runs, so that Python's libraries are fetched once. */
export const cacheDirectory = join(tmpdir(), `sless-test-cache-${process.getuid?.()}`);

const cacheEntries = new KeyedLock();

/** A folder in the cache, which `make` creates once. It appears only when whole, since another run may want it too. */
export function cachedFolder(name: string, make: (draft: string) => Promise<unknown>) {
  return cacheEntries.run(name, () => makeIfMissing(join(cacheDirectory, name), make));
}

async function makeIfMissing(folder: string, make: (draft: string) => Promise<unknown>) {
  if (existsSync(folder)) return folder;
  // Each test cluster has its own process ids, so those would not tell two runs apart.
  const draft = `${folder}.${crypto.randomUUID().slice(0, 8)}`;
  try {
    await make(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

const scratchRoot = realpathSync(mkdtempSync(join(tmpdir(), "sless-test-")));

export function removeScratch() {
  rmSync(scratchRoot, { recursive: true, force: true });
}

export type Tree = Record<string, string | Uint8Array>;

export function writeTree(directory: string, tree: Tree) {
  for (const [path, content] of Object.entries(tree)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
}

/** A new directory holding these files. It is removed when the test run ends. */
export function scratchDirectory(tree: Tree = {}) {
  const directory = mkdtempSync(join(scratchRoot, "d"));
  writeTree(directory, tree);
  return directory;
}
