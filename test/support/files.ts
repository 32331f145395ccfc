import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const repositoryRoot = join(import.meta.dir, "..", "..");

/** Kept between runs, so that Python's libraries are fetched once. */
export const cacheDirectory = join(tmpdir(), `sless-test-cache-${process.getuid?.()}`);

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
