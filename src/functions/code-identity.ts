import { type Bundle, type Manifest, manifestOf, task } from "#bundle/index.ts";
import { sha256Hex } from "#support/sha256.ts";

/** Says which code this is, without holding any of it. */
export interface CodeIdentity {
  hash: string;
  /** Lets a plan name what changed. In a large tree, a folder stands for all that is in it. */
  files: Manifest;
}

const MOST_ENTRIES = 100;

export function identityOf(bundle: Bundle): CodeIdentity {
  return { hash: bundle.hash, files: folded(manifestOf(bundle)) };
}

export const identify = task("identify", identityOf);

/** A Package may hold one bare file, which has no name: then the content alone counts. */
export function isSameCode(bundle: Bundle, hash: string): boolean {
  const [first, ...others] = bundle.files;
  return (
    bundle.hash === hash || (first !== undefined && others.length === 0 && bareHash(first.content) === hash)
  );
}

export function bareHash(content: Uint8Array): string {
  return `file-${sha256Hex(content)}`;
}

/** Folds the fullest top-level folders, one by one, until the manifest is short. */
function folded(manifest: Manifest): Manifest {
  const entries = Object.entries(manifest);
  const groups = [...Map.groupBy(entries, ([path]) => path.slice(0, path.indexOf("/") + 1) || "*")];
  groups.sort(([, a], [, b]) => b.length - a.length);
  let size = entries.length;
  const kept = groups.flatMap(([folder, files]) => {
    if (size <= MOST_ENTRIES) return files;
    size -= files.length - 1;
    return [[folder, digestOf(files)] as const];
  });
  return size <= MOST_ENTRIES ? Object.fromEntries(kept) : { "**": digestOf(entries) };
}

function digestOf(entries: [string, string][]): string {
  return sha256Hex(JSON.stringify(entries)).slice(0, 12);
}
