import type { Entry, FileEntry } from "@zip.js/zip.js";
import { coded, say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { type BundleFile, modeOf } from "./bundle.ts";
import { checkPath, comparePaths, quoted } from "./paths.ts";
import { unpackSmall } from "./zip-small.ts";

export type { FileEntry as ZipFileEntry };

type ZipLibrary = typeof import("@zip.js/zip.js/lib/zip-core-native.js");

/** Loaded on first use: a Terraform plan only hashes directories, and should not wait for it. */
function zipLibrary(): Promise<ZipLibrary> {
  return import("@zip.js/zip.js/lib/zip-core-native.js");
}

/** A zip starts with a local file header or, if it is empty, with the end record. */
const SIGNATURES = ["PK\x03\x04", "PK\x05\x06"];

export function isZip(bytes: Uint8Array): boolean {
  return SIGNATURES.includes(String.fromCharCode(...bytes.subarray(0, 4)));
}

/** 1980-01-01 00:00 as zip stores it. A `Date` would be written in the local time zone. */
const EPOCH = 0x0021_0000;

/** zip.js leaves about 60 KB of garbage per file, and a large heap can grow by a gigabyte before it is collected. */
const FILES_BETWEEN_COLLECTIONS = 1000;

/** The same files give the same bytes, whatever their order, the time or the time zone. */
export async function writeZip(files: readonly BundleFile[]): Promise<Uint8Array> {
  const { ZipWriter, Uint8ArrayReader, Uint8ArrayWriter } = await zipLibrary();
  const writer = new ZipWriter(new Uint8ArrayWriter(), {
    useWebWorkers: false,
    rawLastModDate: EPOCH,
    extendedTimestamp: false,
  });
  for (const [index, file] of files.toSorted((a, b) => comparePaths(a.path, b.path)).entries()) {
    checkPath(file.path);
    await writer.add(file.path, new Uint8ArrayReader(file.content), { unixMode: modeOf(file) });
    if ((index + 1) % FILES_BETWEEN_COLLECTIONS === 0) Bun.gc(false);
  }
  return writer.close();
}

/** Lists the entries with their stored names, unchecked. Nothing is unpacked. */
export async function* entriesOf(bytes: Uint8Array): AsyncGenerator<Entry> {
  if (!isZip(bytes)) throw new Problem("invalid", coded("not_a_zip"));
  const { ZipReader, Uint8ArrayReader } = await zipLibrary();
  const reader = new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false });
  try {
    yield* reader.getEntriesGenerator({ filenameValidation: "tolerant" });
  } catch (cause) {
    throw new Problem("invalid", coded("zip_damaged", { cause: messageOf(cause) }), { cause });
  }
}

/** Fails as soon as the entry exceeds its declared size, so limits can be checked against declared sizes. */
export async function unpack(zip: Uint8Array, entry: FileEntry): Promise<Uint8Array> {
  const small = unpackSmall(zip, entry);
  if (small) return small;
  const { Uint8ArrayWriter, ERR_INVALID_UNCOMPRESSED_SIZE } = await zipLibrary();
  try {
    return await entry.getData(new Uint8ArrayWriter(), { checkCrc32: true });
  } catch (cause) {
    const reason =
      messageOf(cause) === ERR_INVALID_UNCOMPRESSED_SIZE
        ? say("zip_entry_wrong_size", { size: entry.uncompressedSize })
        : messageOf(cause);
    throw new Problem(
      "invalid",
      coded("zip_entry_damaged", { path: quoted(entry.filename), cause: reason }),
      {
        cause,
      },
    );
  }
}
