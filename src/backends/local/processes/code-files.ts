// Puts a Package's code on disk.
import { copyFile, link, mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  type ArchiveLimits,
  bundleOfZip,
  isZip,
  largeTask,
  task,
  unzippingTask,
  writeFiles,
} from "#bundle/index.ts";
import { digestOf, fitsWithin, isUnder, rawEntriesOf, zipOfRaw } from "#bundle/zip-merge.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { mapInBatches } from "#support/async.ts";

export interface UnpackedCode {
  path: string;
  /** How many files the folder has. Left out if the path is one file. */
  files?: number;
}

/** The calling thread only starts each link, so it takes this many itself, and a cold start need not wait for a thread. */
const FEW_FILES = 2000;
const FILES_AT_ONCE = 32;

const DEPENDENCY_FOLDERS = ["node_modules", `${BUILD_FOLDER}/packages`];
const FEW_DEPENDENCIES = 50;

/** Writes an archive as Fission's fetcher does: a zip as a folder, anything else as one file. */
export const unpack = unzippingTask(
  "unpack",
  async (bytes, limits, path: string, keepArchive: boolean): Promise<UnpackedCode> => {
    if (isZip(bytes) && !keepArchive) return unzipTo(bytes, limits, path);
    await writeFile(path, bytes);
    return { path };
  },
);

async function unzipTo(zip: Uint8Array, limits: ArchiveLimits, path: string): Promise<UnpackedCode> {
  const { files } = await bundleOfZip(zip, limits);
  await writeFiles(files, path);
  return { path, files: files.length };
}

/** The installed dependencies in a build's result. */
export interface Dependencies {
  folder: string;
  /** Of their entries in the archive. */
  digest: string;
  /** The archive without them. */
  rest: Uint8Array;
}

/** It finds none where there are too few to be worth keeping apart, or where `unpack` would refuse the archive. */
export const splitDependencies = task(
  "splitDependencies",
  (zip: Uint8Array, limits: ArchiveLimits): Dependencies | undefined => {
    const entries = rawEntriesOf(zip) ?? [];
    const folder = DEPENDENCY_FOLDERS.find((it) => entries.filter(isUnder(it)).length > FEW_DEPENDENCIES);
    if (!folder || !fitsWithin(entries, limits)) return undefined;
    const isDependency = isUnder(folder);
    const rest = zipOfRaw(entries.filter((entry) => !isDependency(entry)));
    return { folder, digest: digestOf(entries.filter(isDependency)), rest };
  },
);

export const unpackDependencies = largeTask(
  "unpackDependencies",
  (zip: Uint8Array, limits: ArchiveLimits, path: string, folder: string): Promise<UnpackedCode> =>
    unzipTo(zipOfRaw(rawEntriesOf(zip)?.filter(isUnder(folder)) ?? []), limits, path),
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
