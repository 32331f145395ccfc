import { inflateRawSync } from "node:zlib";
import type { FileEntry } from "@zip.js/zip.js";

const LARGEST_BYTES = 64 * 1024;
const [STORED, DEFLATED] = [0, 8];
const LOCAL_HEADER = { signature: 0x0403_4b50, nameLengthAt: 26, extraLengthAt: 28, length: 30 };

/**
 * zip.js sets up streams for each entry, which for 20,000 small files takes seconds and allocates a gigabyte.
 * This fast path returns undefined for a large, unusual or damaged entry, which zip.js then handles.
 */
export function unpackSmall(zip: Uint8Array, entry: FileEntry): Uint8Array | undefined {
  const { compressionMethod: method, compressedSize, uncompressedSize } = entry;
  if (entry.encrypted || Math.max(compressedSize, uncompressedSize) > LARGEST_BYTES) return undefined;
  if (method !== STORED && method !== DEFLATED) return undefined;
  try {
    const packed = packedBytesOf(zip, entry);
    const bytes =
      method === STORED ? packed : inflateRawSync(packed, { maxOutputLength: uncompressedSize + 1 });
    const isWhole = bytes.length === uncompressedSize && Bun.hash.crc32(bytes) === entry.crc32;
    // The copy frees the zip, or the inflater's larger buffer, for garbage collection.
    return isWhole ? new Uint8Array(bytes) : undefined;
  } catch {
    return undefined;
  }
}

function packedBytesOf(zip: Uint8Array, { offset, compressedSize }: FileEntry): Uint8Array {
  const header = new DataView(zip.buffer, zip.byteOffset + offset, LOCAL_HEADER.length);
  if (header.getUint32(0, true) !== LOCAL_HEADER.signature) throw new Error("No entry starts here.");
  const start =
    offset +
    LOCAL_HEADER.length +
    header.getUint16(LOCAL_HEADER.nameLengthAt, true) +
    header.getUint16(LOCAL_HEADER.extraLengthAt, true);
  return zip.subarray(start, start + compressedSize);
}
