import { readdirSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const adapterPath = fileURLToPath(import.meta.url);

/** The function's folder: the adapter is one file at its top. */
export const root = dirname(adapterPath);

export const SCRIPT_EXTENSIONS = [".js", ".mjs", ".cjs"];

export function isScript(path: string): boolean {
  return SCRIPT_EXTENSIONS.some((extension) => path.endsWith(extension));
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Whether the user wrote this file, as opposed to installing it. */
export function isOwn(path: string): boolean {
  return (
    path.startsWith(root + sep) && path !== adapterPath && !shown(path).split(sep).includes("node_modules")
  );
}

export function ownScripts(folder: string = root): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!isOwn(path)) return [];
    if (entry.isDirectory()) return ownScripts(path);
    return isScript(path) ? [path] : [];
  });
}

/** A path as the user knows it. */
export function shown(path: string): string {
  return relative(root, path);
}
