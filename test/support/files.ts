import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const repositoryRoot = join(import.meta.dir, "..", "..");

/** Kept between runs, so that Python's libraries are fetched once. */
export const cacheDirectory = join(tmpdir(), `sless-test-cache-${process.getuid?.()}`);

/** A folder in the cache, which `make` creates once. It appears only when whole, since another run may want it too. */
export async function cachedFolder(name: string, make: (draft: string) => Promise<unknown>) {
  const folder = join(cacheDirectory, name);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.${process.pid}`;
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
