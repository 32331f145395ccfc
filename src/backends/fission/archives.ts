import { checksumOf } from "#bundle/index.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { LITERAL_LIMIT_BYTES } from "./objects/constants.ts";
import type { Archive } from "./objects/kinds.ts";

/** Holds the archives that are too large for a Package. Those that no Package names are pruned in time. */
export interface ArchiveStore {
  /** Answers with the URL for the Package. */
  put(namespace: string, bytes: Uint8Array): Promise<string>;
  /** Fails with `not_found` unless the archive is this namespace's. */
  get(namespace: string, url: string): Promise<Uint8Array>;
}

/** Fission writes empty archives back, so presence alone says nothing. */
export function holdsCode(archive: Archive | undefined): archive is Archive {
  return Boolean(archive?.literal || archive?.url);
}

export async function saveArchive(
  archives: ArchiveStore,
  namespace: string,
  bytes: Uint8Array,
): Promise<Archive> {
  if (bytes.length < LITERAL_LIMIT_BYTES)
    return { type: "literal", literal: Buffer.from(bytes).toString("base64") };
  const url = await archives.put(namespace, bytes);
  return { type: "url", url, checksum: { type: "sha256", sum: await checksumOf(bytes) } };
}

/** As Fission's fetcher reads it: a literal beats a URL, and only a URL's checksum is checked. */
export async function loadArchive(
  archives: ArchiveStore,
  namespace: string,
  archive: Archive,
): Promise<Uint8Array> {
  if (archive.literal) return Buffer.from(archive.literal, "base64");
  const bytes = await archives.get(namespace, archive.url ?? "");
  if (archive.checksum?.sum && archive.checksum.sum !== (await checksumOf(bytes))) {
    throw new Problem("invalid", coded("archive_checksum_mismatch"));
  }
  return bytes;
}

/** Changes whenever the archive does, and needs no download. */
export function fingerprintOf(archive: Archive): string {
  if (archive.literal) return sha256Hex(Buffer.from(archive.literal, "base64"));
  return archive.checksum?.sum || sha256Hex(archive.url ?? "");
}
