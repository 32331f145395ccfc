// Files as the editor holds them. One is known by its digest, so its content need not be at hand.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { SourceFile } from "#web/api/types.ts";

export interface EditorFile extends Omit<SourceFile, "text"> {
  /** Missing where only the server has it. */
  content?: string | Uint8Array;
}

/** A path's new file, or null to remove it. */
export type Change = [path: string, file: EditorFile | null];

export function fileWith(path: string, content: string | Uint8Array, executable = false): EditorFile {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const text = typeof content === "string" ? content : textIn(content);
  return {
    path,
    size: bytes.length,
    // `crypto.subtle` is missing on a page that came over plain HTTP.
    sha256: bytesToHex(sha256(bytes)),
    executable,
    binary: text === undefined,
    vendored: false,
    content: text ?? bytes,
  };
}

/** Nothing, if the bytes are not text. A byte order mark stays. */
export function textIn(bytes: Uint8Array): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Whether the path is that of this file, or is inside this folder. */
export function isAt(path: string, fileOrFolder: string): boolean {
  return path === fileOrFolder || path.startsWith(`${fileOrFolder}/`);
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function movedPath(path: string, from: string, to: string): string {
  return isAt(path, from) ? to + path.slice(from.length) : path;
}

/** Moves a file or a folder. The removals come first, since a folder may move into itself. */
export function moves(files: EditorFile[], from: string, to: string): Change[] {
  const moved = files
    .filter(({ path }) => isAt(path, from))
    .map((file) => ({ ...file, path: movedPath(file.path, from, to) }));
  return [...removals(files, from), ...moved.map((file): Change => [file.path, file])];
}

export function removals(files: EditorFile[], fileOrFolder: string): Change[] {
  return files.filter(({ path }) => isAt(path, fileOrFolder)).map(({ path }) => [path, null]);
}

const LOADED_BY_NAME = /\.([cm]?[jt]s|[jt]sx|py|php|pl)$/;

/** The entrypoint that names the same handler once its file has moved. An empty one is detected. */
export function movedEntrypoint(entrypoint: string, from: string, to: string): string {
  if (entrypoint === "") return LOADED_BY_NAME.test(to) ? to : "";
  const stem = (path: string): string => path.replace(/\.\w+$/, "");
  const dotted = (path: string): string => stem(path).replaceAll("/", ".");
  for (const spell of [String, stem, dotted]) {
    const rest = entrypoint.slice(spell(from).length);
    if (entrypoint.startsWith(spell(from)) && /^([.:]|$)/.test(rest)) return spell(to) + rest;
  }
  return entrypoint;
}
