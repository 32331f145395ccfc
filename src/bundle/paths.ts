import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

export const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

/** Refuses a path that could leave the folder it is unpacked into, or that cannot be unpacked at all. */
export function checkPath(path: string): void {
  const flaw = flawOf(path);
  if (flaw) throw new Problem("invalid", coded("path_invalid", { path: quoted(path), flaw }));
}

function flawOf(path: string): string | undefined {
  const names = path.split("/");
  if (/^(\/|[A-Za-z]:)/.test(path)) return say("path_is_absolute");
  if (names.includes("..")) return say("path_leaves_folder");
  if (names.includes("") || names.includes(".")) return say("path_empty_part");
  if (path.includes("\\")) return say("path_has_backslash");
  if (path.includes("\0") || !path.isWellFormed()) return say("path_bad_character");
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return say("path_past_bytes", { limit: MAX_PATH_BYTES });
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    return say("path_part_past_bytes", { limit: MAX_NAME_BYTES });
  }
  return undefined;
}

/**
 * Normalises a path for comparing and hashing, because file systems disagree on how to store "é". Files keep
 * their original spelling, because their code opens them by it.
 */
export function canonical(path: string): string {
  return path.normalize("NFC");
}

/** Orders by code unit, which no locale can change. */
export function comparePaths(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function quoted(path: string): string {
  return JSON.stringify(path.length > 300 ? `${path.slice(0, 300)}…` : path);
}

export function duplicatePath(path: string): Problem {
  return new Problem("invalid", coded("path_repeated", { path: quoted(path) }));
}

export function fileAndFolder(path: string): Problem {
  return new Problem("invalid", coded("path_file_and_folder", { path: quoted(path) }));
}
