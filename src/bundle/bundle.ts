import { createHash } from "node:crypto";
import { canonical, checkPath, comparePaths, duplicatePath, fileAndFolder } from "./paths.ts";

export interface BundleFile {
  /** Relative, with `/` between folders. */
  path: string;
  content: Uint8Array;
  executable: boolean;
}

/** A function's code, safe to unpack. */
export interface Bundle {
  /** Sorted by path. */
  files: readonly BundleFile[];
  /** Hex SHA-256 of paths, contents and executable bits. It is kept in Terraform state: never change it. */
  hash: string;
}

export function bundleOf(files: Iterable<BundleFile>): Bundle {
  const sorted = [...files].sort((a, b) => comparePaths(a.path, b.path));
  const byPath = new Map<string, BundleFile>();
  for (const file of sorted) {
    checkPath(file.path);
    const path = canonical(file.path);
    if (byPath.has(path)) throw duplicatePath(file.path);
    byPath.set(path, file);
  }
  for (const path of byPath.keys()) {
    const clash = foldersAbove(path).find((folder) => byPath.has(folder));
    if (clash) throw fileAndFolder(clash);
  }
  return { files: sorted, hash: hashOf(byPath) };
}

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Paths have no NUL and content is length-prefixed, so different bundles never hash the same bytes. */
function hashOf(byPath: ReadonlyMap<string, BundleFile>): string {
  const hash = createHash("sha256");
  for (const [path, { content, executable }] of [...byPath].sort(([a], [b]) => comparePaths(a, b))) {
    hash.update(`${path}\0${executable ? "x" : "-"}${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

export function isExecutable(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

export function modeOf(file: BundleFile): number {
  return file.executable ? 0o755 : 0o644;
}
