// How a backup and a restore write files, and say why they could not.
import { closeSync, createReadStream, fsyncSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import { isDiskFull, isProblem, messageOf, systemCodeOf } from "#support/problem.ts";

/** In place of a file's name, it means standard output or input. */
export const STANDARD_STREAM = "-";

const SQLITE_FULL = 13;

export function openSource(file: string): Readable {
  return file === STANDARD_STREAM ? process.stdin : createReadStream("", { fd: openSync(file, "r") });
}

export function nameOf(file: string): string {
  return file === STANDARD_STREAM ? "The backup" : file;
}

/** Resolves once the content is on disk. Only its owner can read it. */
export async function writeNewFile(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  await using file = await open(path, "wx", 0o600);
  for await (const chunk of chunks) await file.writeFile(chunk);
  await file.sync();
}

export function syncFolder(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** `folder` is where the command writes. */
export function explained(error: unknown, folder: string, signal: AbortSignal): string {
  if (signal.aborted) return "It was interrupted.";
  if (isProblem(error)) return error.message;
  if (isDiskFull(error) || Object(error).errcode === SQLITE_FULL) return `The disk of ${folder} is full.`;
  if (systemCodeOf(error) === "EMFILE")
    return "It must hold every archive open at once. Raise the limit of open files (ulimit -n, or LimitNOFILE).";
  return `${messageOf(error)}.`;
}
