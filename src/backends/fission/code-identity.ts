import { type ArchiveLimits, type Bundle, limitsOnceStored } from "#bundle/index.ts";
import { bareHash, type CodeIdentity, identify } from "#functions/code-identity.ts";
import type { LanguageSettings } from "#languages/index.ts";
import { annotations } from "#store/labels.ts";
import { parseJson } from "#support/json.ts";
import { isProblem } from "#support/problem.ts";
import { type ArchiveStore, fingerprintOf, holdsCode, loadArchive } from "./archives.ts";
import type { Archive, Package } from "./objects/kinds.ts";
import { codeIn } from "./version-archive.ts";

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
  /** The language whose adapter was added to the author's files, if one was. */
  language?: LanguageSettings;
}

export async function identifyCode(pkg: Package, reader: CodeReader): Promise<CodeIdentity | undefined> {
  const archive = authoredArchive(pkg);
  if (!archive) return undefined;
  const recorded = recordedIdentity(pkg, archive);
  if (recorded) return recorded;
  try {
    const code = await readCode(pkg.metadata.namespace, archive, reader);
    return code instanceof Uint8Array ? { hash: bareHash(code), files: {} } : await identify(code);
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
  return codeIn(bytes, limitsOnceStored(reader.limits), reader.language);
}
