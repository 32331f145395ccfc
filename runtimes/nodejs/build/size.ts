import { readFileSync, statSync } from "node:fs";
import { deflateRawSync } from "node:zlib";
import type { NodeOrder } from "#languages/build-order.ts";
import { entriesUnder } from "./files.ts";

const MB = 1024 * 1024;

/** Leaves room for the files that take the place of links. */
const SHARE = 0.95;

/** A zip holds two headers for each file, and each has its path. */
const HEADER_BYTES = 100;

/** Names the limit that an archive of this folder would pass, if there is one. */
export function passedLimit(root: string, limits: NodeOrder["limits"]): string | undefined {
  const files = [...entriesUnder(root)].filter(({ entry }) => entry.isFile()).map(({ path }) => path);
  const passes = (limit: number, sizeOf: (path: string) => number): boolean =>
    files.reduce((sum, path) => sum + sizeOf(path), 0) > limit * SHARE;
  const stored = (path: string): number => statSync(path).size;
  const zipped = (path: string): number =>
    deflateRawSync(readFileSync(path)).length + HEADER_BYTES + 2 * (path.length - root.length);

  if (passes(limits.files, () => 1)) return `${limits.files} files`;
  if (passes(limits.unpackedBytes, stored)) return `${limits.unpackedBytes / MB} MB unpacked`;
  const isTooLarge = passes(limits.zippedBytes, stored) && passes(limits.zippedBytes, zipped);
  return isTooLarge ? `${limits.zippedBytes / MB} MB zipped` : undefined;
}
