import { type ArchiveLimits, type Bundle, isZip, limitsOnceStored, readZip } from "#bundle/index.ts";
import { bareHash, type CodeIdentity, identityOf } from "#functions/code-identity.ts";
import { annotations } from "#store/labels.ts";
import { parseJson } from "#support/json.ts";
import { isProblem } from "#support/problem.ts";
import { type ArchiveStore, fingerprintOf, holdsCode, loadArchive } from "./archives.ts";
import type { Archive, Package } from "./objects/kinds.ts";

/** The archive that holds what its author wrote, rather than what a builder made of it. */
export function authoredArchive({ spec }: Package): Archive | undefined {
  return [spec.source, spec.deployment].find(holdsCode);
}

/** The annotation that spares a refresh the download, for as long as nobody replaces the archive. */
export function recordOf(identity: CodeIdentity, archive: Archive): Record<string, string> {
  return { [annotations.code]: JSON.stringify({ format: 1, ...identity, archive: fingerprintOf(archive) }) };
}

export function recordedIdentity(pkg: Package, archive: Archive): CodeIdentity | undefined {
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
