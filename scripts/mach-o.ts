import { createHash } from "node:crypto";

const HEADER_SIZE = 32;
const LC_CODE_SIGNATURE = 0x1d;
const HASH_SIZE = 32;

/** Whether a macOS executable's signature covers all of it, and has the SHA-256 of each page. */
export function hasValidSignature(file: Buffer): boolean {
  const signature = signatureOffset(file);
  if (signature === undefined) return false;
  // The code directory is the first blob. Unlike the header, it is big-endian.
  const directory = signature + file.readUInt32BE(signature + 16);
  const hashes = directory + file.readUInt32BE(directory + 16);
  const pageCount = file.readUInt32BE(directory + 28);
  const signed = file.subarray(0, file.readUInt32BE(directory + 32));
  const pageSize = 2 ** file.readUInt8(directory + 39);
  if (signed.length !== signature || pageCount !== Math.ceil(signature / pageSize)) return false;

  const nth = (bytes: Buffer, index: number, size: number) =>
    bytes.subarray(index * size, (index + 1) * size);
  for (let page = 0; page < pageCount; page++) {
    const hash = createHash("sha256")
      .update(nth(signed, page, pageSize))
      .digest();
    if (!hash.equals(nth(file.subarray(hashes), page, HASH_SIZE))) return false;
  }
  return true;
}

function signatureOffset(file: Buffer): number | undefined {
  const end = HEADER_SIZE + file.readUInt32LE(20);
  for (let command = HEADER_SIZE; command < end; command += file.readUInt32LE(command + 4)) {
    if (file.readUInt32LE(command) === LC_CODE_SIGNATURE) return file.readUInt32LE(command + 8);
  }
  return undefined;
}
