import { lstat, readFile } from "node:fs/promises";
import {
  type ArchiveLimits,
  bundleOf,
  checkZippedSize,
  largeTask,
  readBuildOutput,
  writeZip,
} from "#bundle/index.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** The deployment archive of what a build left at this path. */
export const collectOutput = largeTask(
  "collectOutput",
  async (path: string, limits: ArchiveLimits, keepArchive: boolean): Promise<Uint8Array> => {
    const stats = await lstat(path).catch(() => undefined);
    if (!stats) throw new Problem("build_failed", coded("build_left_nothing"));
    if (!stats.isFile()) {
      const zip = await writeZip((await readBuildOutput(path, limits)).files);
      checkZippedSize(zip.length, limits);
      return zip;
    }
    checkZippedSize(stats.size, limits);
    const content = await readFile(path);
    if (keepArchive) return content;
    return writeZip(bundleOf([{ path: "deploy", content, executable: (stats.mode & 0o100) !== 0 }]).files);
  },
);
