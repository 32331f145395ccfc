import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { BUILD_FOLDER } from "#languages/adapter.ts";
import { isScript } from "#runtimes/nodejs/extensions.ts";

let adapterPath = "";

/** The function's folder: the adapter is one file at its top. */
export let root = "";

export function locateAdapter(path: string): void {
  adapterPath = path;
  root = dirname(path);
}

export const buildFolder: typeof BUILD_FOLDER = "sless_adapter.d";

export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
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
    if (!isOwn(path) || entry.name === buildFolder) return [];
    if (entry.isDirectory()) return ownScripts(path);
    return isScript(path) ? [path] : [];
  });
}

/** A path as the user knows it. */
export function shown(path: string): string {
  return relative(root, path);
}

export function textOf(file: string): string {
  return readFileSync(file, "utf8").replace(/^\uFEFF/, "");
}

/** The package.json at the function's top, or an empty one. */
export function manifest(): {
  scripts?: { start?: unknown };
  dependencies?: object;
  devDependencies?: object;
} {
  const file = join(root, "package.json");
  return isFile(file) ? Object(JSON.parse(textOf(file))) : {};
}
