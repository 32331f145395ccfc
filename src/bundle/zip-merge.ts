// Joins entries of two zips without unpacking them. zip.js sets up streams for each entry that it copies, which for a
// few thousand files takes seconds.

import { inflateRawSync } from "node:zlib";
import { sha256Hex } from "#support/sha256.ts";
import type { ArchiveLimits } from "./limits.ts";

/** An entry as it is stored. Its parts are views of the zip. */
export interface RawEntry {
  path: string;
  size: number;
  /** Its record in the central directory. */
  record: Buffer;
  /** Its local header, its data and any descriptor after that. */
  body: Buffer;
}

const END = { signature: Buffer.from("PK\x05\x06", "latin1"), length: 22, countAt: 10, offsetAt: 16 };
const RECORD = { length: 46, methodAt: 10, packedAt: 20, sizeAt: 24, lengthsAt: 28, offsetAt: 42 };
const LOCAL = { length: 30, lengthsAt: 26 };
const STORED = 0;

/** A field with this value, or the count with `MOST_ENTRIES`, stands for one of Zip64. */
const ZIP64 = 0xffff_ffff;
const MOST_ENTRIES = 0xffff;

/** Returns undefined for a zip that is damaged, or that needs Zip64. */
export function rawEntriesOf(bytes: Uint8Array): RawEntry[] | undefined {
  try {
    return readDirectory(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function readDirectory(zip: Buffer): RawEntry[] {
  const end = zip.subarray(zip.lastIndexOf(END.signature));
  const [count, directoryAt] = [end.readUInt16LE(END.countAt), end.readUInt32LE(END.offsetAt)];
  let at = directoryAt;
  const entries = Array.from({ length: count }, () => {
    const [name = 0, extra = 0, comment = 0] = [0, 2, 4].map((n) =>
      zip.readUInt16LE(at + RECORD.lengthsAt + n),
    );
    const record = zip.subarray(at, at + RECORD.length + name + extra + comment);
    at += record.length;
    const [size, offset] = [record.readUInt32LE(RECORD.sizeAt), record.readUInt32LE(RECORD.offsetAt)];
    if (size === ZIP64 || offset >= directoryAt) throw new RangeError("The entry is outside the zip.");
    return { path: record.toString("utf8", RECORD.length, RECORD.length + name), size, record, offset };
  }).sort((a, b) => a.offset - b.offset);
  if (count === MOST_ENTRIES) throw new RangeError("The zip needs Zip64.");
  return entries.map(({ offset, ...entry }, index) => ({
    ...entry,
    body: zip.subarray(offset, entries[index + 1]?.offset ?? directoryAt),
  }));
}

export function isUnder(...folders: string[]): (entry: RawEntry) => boolean {
  const prefixes = folders.map((folder) => `${folder}/`);
  return ({ path }) => prefixes.some((prefix) => path.startsWith(prefix));
}

/** It is the same wherever in a zip the entries are. */
export function digestOf(entries: readonly RawEntry[]): string {
  return sha256Hex(zipOfRaw(entries));
}

/** Goes by the sizes that the entries declare, which unpacking holds them to. */
export function fitsWithin(entries: readonly RawEntry[], limits: ArchiveLimits): boolean {
  const sum = (of: (entry: RawEntry) => number): number => entries.reduce((total, it) => total + of(it), 0);
  return (
    entries.length < MOST_ENTRIES &&
    sum(({ path }) => Number(!path.endsWith("/"))) <= limits.files &&
    sum(({ size }) => size) <= limits.unpackedBytes &&
    sum(({ record, body }) => record.length + body.length) + END.length <= limits.zippedBytes
  );
}

export function contentOf({ record, body }: RawEntry, mostBytes: number): Buffer {
  const start = LOCAL.length + body.readUInt16LE(LOCAL.lengthsAt) + body.readUInt16LE(LOCAL.lengthsAt + 2);
  const packed = body.subarray(start, start + record.readUInt32LE(RECORD.packedAt));
  const isStored = record.readUInt16LE(RECORD.methodAt) === STORED;
  return isStored ? packed : inflateRawSync(packed, { maxOutputLength: mostBytes });
}

/** For entries that `fitsWithin` accepts. */
export function zipOfRaw(entries: readonly RawEntry[]): Uint8Array {
  const directory = Buffer.concat(entries.map(({ record }) => record));
  let [recordAt, bodyAt] = [0, 0];
  for (const { record, body } of entries) {
    directory.writeUInt32LE(bodyAt, recordAt + RECORD.offsetAt);
    recordAt += record.length;
    bodyAt += body.length;
  }
  const end = Buffer.alloc(END.length);
  END.signature.copy(end);
  for (const at of [END.countAt - 2, END.countAt]) end.writeUInt16LE(entries.length, at);
  end.writeUInt32LE(directory.length, END.offsetAt - 4);
  end.writeUInt32LE(bodyAt, END.offsetAt);
  return Buffer.concat([...entries.map(({ body }) => body), directory, end]);
}
