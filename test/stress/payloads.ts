// Input of a chosen size, made without holding more of it than is sent.
import { constants, deflateRawSync } from "node:zlib";
import { type RawEntry, rawZip } from "#bundle/fixtures.suite.ts";
import { MB } from "#support/bodies.ts";

const ZEROS = new Uint8Array(MB);

/** It suits the console's convention and that of `/v1`. */
export const HANDLER = 'module.exports = () => "ok"; module.exports.handle = module.exports;';

export function zipWith(entries: RawEntry[]) {
  return rawZip([["handler.js", HANDLER], ...entries]);
}

/** A file of zeros, a thousandth of that size in the zip. Its checksum is wrong, so it must be refused unread. */
export function bomb(megabytes: number, declaredBytes = megabytes * MB): RawEntry {
  const block = deflateRawSync(ZEROS, { finishFlush: constants.Z_FULL_FLUSH });
  const deflated = Buffer.concat([...Array(megabytes).fill(block), deflateRawSync("")]);
  const stored = { passThrough: true, compressionMethod: 8, uncompressedSize: declaredBytes, crc32: 0 };
  return ["zeros", deflated, stored];
}

export function emptyFiles(count: number): RawEntry[] {
  return Array.from({ length: count }, (_, index) => [`files/${index}`, "", { level: 0 }]);
}

/** A body that declares no length. */
export function zerosStream(megabytes: number) {
  let sent = 0;
  return new ReadableStream({
    pull: (stream) => (sent++ < megabytes ? stream.enqueue(ZEROS) : stream.close()),
  });
}
