// Puts a Package's code on disk.
import { copyFile, link, mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { bundleOfZip, isZip, largeTask, unzippingTask, writeFiles } from "#bundle/index.ts";
import { mapInBatches } from "#support/async.ts";

export interface UnpackedCode {
  path: string;
  /** How many files the folder has. Left out if the path is one file. */
  files?: number;
}

/** The calling thread only starts each link, so it takes this many itself, and a cold start need not wait for a thread. */
const FEW_FILES = 2000;
const FILES_AT_ONCE = 32;

/** Writes an archive as Fission's fetcher does: a zip as a folder, anything else as one file. */
export const unpack = unzippingTask(
  "unpack",
  async (bytes, limits, path: string, keepArchive: boolean): Promise<UnpackedCode> => {
    if (keepArchive || !isZip(bytes)) {
      await writeFile(path, bytes);
      return { path };
    }
    const { files } = await bundleOfZip(bytes, limits);
    await writeFiles(files, path);
    return { path, files: files.length };
  },
);

/** Gives the code a second place, by hard links if `shares` allows them. */
export async function duplicate(
  { path, files }: UnpackedCode,
  destination: string,
  shares: boolean,
): Promise<void> {
  if (files !== undefined)
    return (files > FEW_FILES ? duplicateLarge : duplicateFolder)(path, destination, shares);
  await mkdir(join(destination, ".."), { recursive: true });
  await duplicateFile(path, destination, shares);
}

const duplicateLarge = largeTask("duplicate", duplicateFolder);

async function duplicateFolder(source: string, destination: string, shares: boolean): Promise<void> {
  const [entries] = await Promise.all([
    readdir(source, { withFileTypes: true, recursive: true }),
    mkdir(destination, { recursive: true }),
  ]);
  const pathsOf = (folders: boolean): string[] =>
    entries
      .filter((entry) => entry.isDirectory() === folders)
      .map(({ parentPath, name }) => `${parentPath.slice(source.length)}/${name}`);
  await mapInBatches(pathsOf(true), FILES_AT_ONCE, (path) => mkdir(destination + path, { recursive: true }));
  await mapInBatches(pathsOf(false), FILES_AT_ONCE, (path) =>
    duplicateFile(source + path, destination + path, shares),
  );
}

/** Not every file system has hard links. */
function duplicateFile(source: string, destination: string, shares: boolean): Promise<void> {
  return shares
    ? link(source, destination).catch(() => copyFile(source, destination))
    : copyFile(source, destination);
}
