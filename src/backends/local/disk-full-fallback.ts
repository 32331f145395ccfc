// Starting a function writes a few files. While the disk is full they go to memory, so that it still starts.
import { existsSync, lstatSync, mkdirSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { MB } from "#support/bodies.ts";
import { removeTree } from "#support/files.ts";
import { sha256Hex } from "#support/sha256.ts";

const MEMORY = "/dev/shm";
const LEAST_ROOM_BYTES = 4 * MB;

/** Returns the run directory, or a fallback in memory if its disk is full. */
export function directoryWithRoom(runDirectory: string): string {
  const { bavail, blocks, bsize } = statfsSync(runDirectory);
  const isFull = blocks > 0 && bavail * bsize < LEAST_ROOM_BYTES;
  if (!isFull || !existsSync(MEMORY)) return runDirectory;
  const fallback = fallbackOf(runDirectory);
  mkdirSync(fallback, { recursive: true, mode: 0o700 });
  return isOurs(fallback) ? fallback : runDirectory;
}

export async function removeFallback(runDirectory: string): Promise<void> {
  const fallback = fallbackOf(runDirectory);
  if (isOurs(fallback)) await removeTree(fallback);
}

/** The path is the same at every start, so that files left by a crash can be removed. */
function fallbackOf(runDirectory: string): string {
  return join(MEMORY, `sless-${sha256Hex(runDirectory).slice(0, 16)}`);
}

/** Any user could have created a file at this path. */
function isOurs(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isDirectory() === true && found.uid === process.getuid?.();
}
