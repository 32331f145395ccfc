import { Problem } from "#support/problem.ts";

export const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

/** Refuses a path that could leave the folder it is unpacked into, or that cannot be unpacked at all. */
export function checkPath(path: string): void {
  const flaw = flawOf(path);
  if (flaw) throw new Problem("invalid", `The path ${quoted(path)} ${flaw}.`);
}

function flawOf(path: string): string | undefined {
  const names = path.split("/");
  if (/^(\/|[A-Za-z]:)/.test(path)) return "is absolute; paths must be relative to the function's folder";
  if (names.includes("..")) return 'contains ".."; paths must stay inside the function\'s folder';
  if (names.includes("") || names.includes(".")) return 'has an empty or "." part';
  if (path.includes("\\")) return "contains a backslash; separate folders with /";
  if (path.includes("\0") || !path.isWellFormed()) return "contains a character that no file name can hold";
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return `is longer than ${MAX_PATH_BYTES} bytes`;
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    return `has a part longer than ${MAX_NAME_BYTES} bytes`;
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
  return new Problem("invalid", `The path ${quoted(path)} appears more than once.`);
}

export function fileAndFolder(path: string): Problem {
  return new Problem("invalid", `The path ${quoted(path)} is both a file and a folder.`);
}
