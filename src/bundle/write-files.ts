import { chmod, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type BundleFile, modeOf } from "./bundle.ts";
import { checkPath } from "./paths.ts";

/** Writes files into a directory, creating it if needed. Untrusted code must not have written to it before. */
export async function writeFiles(files: readonly BundleFile[], directory: string): Promise<void> {
  for (const file of files) checkPath(file.path);

  const folders = new Set([directory, ...files.map((file) => dirname(join(directory, file.path)))]);
  for (const folder of folders) await mkdir(folder, { recursive: true });

  for (const file of files) {
    const path = join(directory, file.path);
    await writeFile(path, file.content);
    await chmod(path, modeOf(file));
  }
}
