import {
  type ArchiveLimits,
  type Bundle,
  isZip,
  limitsOnceStored,
  type Manifest,
  manifestOf,
  readZip,
} from "#bundle/index.ts";
import { annotations } from "#store/labels.ts";
import { parseJson } from "#support/json.ts";
import { isProblem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type ArchiveStore, fingerprintOf, holdsCode, loadArchive } from "./archives.ts";
import type { Archive, Package } from "./objects/kinds.ts";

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

/** A Package may hold one bare file, which has no name: then the content alone counts. */
export function isSameCode(bundle: Bundle, hash: string): boolean {
  const [first, ...others] = bundle.files;
  return (
    bundle.hash === hash || (first !== undefined && others.length === 0 && bareHash(first.content) === hash)
  );
}

function bareHash(content: Uint8Array): string {
  return `file-${sha256Hex(content)}`;
}

/** The archive that holds what its author wrote, rather than what a builder made of it. */
export function authoredArchive({ spec }: Package): Archive | undefined {
  return [spec.source, spec.deployment].find(holdsCode);
}

/** The annotation that spares a refresh the download, for as long as nobody replaces the archive. */
export function recordOf(identity: CodeIdentity, archive: Archive): Record<string, string> {
  return { [annotations.code]: JSON.stringify({ format: 1, ...identity, archive: fingerprintOf(archive) }) };
}

/** Changes whenever a Package's code does, and costs no download. */
export function revisionOf(pkg: Package): string | undefined {
  const archive = authoredArchive(pkg);
  return archive && (recordedIdentity(pkg, archive)?.hash ?? fingerprintOf(archive));
}

function recordedIdentity(pkg: Package, archive: Archive): CodeIdentity | undefined {
  const record = Object(parseJson(pkg.metadata.annotations?.[annotations.code]));
  const holds = record.archive === fingerprintOf(archive) && typeof record.hash === "string";
  return holds ? { hash: record.hash, files: Object(record.files) } : undefined;
}

export interface CodeReader {
  archives: ArchiveStore;
  limits?: ArchiveLimits;
  /** Takes out whatever was added to the author's files. */
  authored?: (bundle: Bundle) => Bundle;
  /** Finds the author's files in one bare file that was made of them. */
  unwrap?: (bytes: Uint8Array) => Bundle | undefined;
}

export async function identifyCode(pkg: Package, reader: CodeReader): Promise<CodeIdentity | undefined> {
  const archive = authoredArchive(pkg);
  if (!archive) return undefined;
  const recorded = recordedIdentity(pkg, archive);
  if (recorded) return recorded;
  try {
    const code = await readCode(pkg.metadata.namespace, archive, reader);
    return code instanceof Uint8Array ? { hash: bareHash(code), files: {} } : identityOf(code);
  } catch (error) {
    // Code that cannot be read is unlike any that can, so the next apply replaces it.
    if (!isProblem(error, "not_found", "invalid", "too_large")) throw error;
    return { hash: `unreadable-${fingerprintOf(archive)}`, files: {} };
  }
}

/** The files of an archive, or its bytes if it is one bare file. */
export async function readCode(
  namespace: string,
  archive: Archive,
  reader: CodeReader,
): Promise<Bundle | Uint8Array> {
  const bytes = await loadArchive(reader.archives, namespace, archive);
  if (!isZip(bytes)) return reader.unwrap?.(bytes) ?? bytes;
  const bundle = await readZip(bytes, limitsOnceStored(reader.limits));
  return reader.authored?.(bundle) ?? bundle;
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
