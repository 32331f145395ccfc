import {
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, sep } from "node:path";

/** Everything below a folder, in a fixed order. No link is followed. */
export function* entriesUnder(
  folder: string,
  isSkipped: (name: string) => boolean = () => false,
): Generator<{ path: string; entry: Dirent }> {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries.filter(({ name }) => !isSkipped(name))) {
    const path = join(folder, entry.name);
    yield { path, entry };
    // The caller may have removed it.
    if (entry.isDirectory() && existsSync(path)) yield* entriesUnder(path, isSkipped);
  }
}

export function isInstalled(path: string): boolean {
  return path.split(sep).includes("node_modules");
}

export function isInside(path: string, folder: string): boolean {
  return `${path}${sep}`.startsWith(`${folder}${sep}`);
}

export function remove(...paths: string[]): void {
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}

export function move(from: string, to: string): void {
  remove(to);
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}

/** Empty for a file that is missing. */
export function textIn(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/** The `type` of the nearest package.json, up to the root. */
export function packageTypeOf(file: string, root: string): unknown {
  for (let folder = dirname(file); isInside(folder, root); folder = dirname(folder)) {
    const manifest = textIn(join(folder, "package.json"));
    if (manifest) return JSON.parse(manifest)?.type;
  }
  return undefined;
}

/** Afterwards each file is as it was, or is missing as it was. */
export async function withFilesRestored<T>(paths: string[], work: () => Promise<T>): Promise<T> {
  const before = paths.map((path) => ({ path, content: existsSync(path) ? readFileSync(path) : undefined }));
  const result = await work();
  for (const { path, content } of before) {
    if (!content) remove(path);
    else if (!existsSync(path) || !content.equals(readFileSync(path))) writeFileSync(path, content);
  }
  return result;
}

/** How one module names another. */
export function specifierOf(importer: string, imported: string): string {
  const path = relative(dirname(importer), imported);
  return path.startsWith("../") ? path : `./${path}`;
}

export function urlPathOf(path: string): string {
  return path.replace(/[%#?]/g, encodeURIComponent);
}
