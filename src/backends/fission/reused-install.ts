// A build that would only install what the live version's build installed is not run. The new code is put beside
// those dependencies instead.

import { z } from "zod";
import { type ArchiveLimits, largeTask, writeZip } from "#bundle/index.ts";
import { contentOf, fitsWithin, isUnder, type RawEntry, rawEntriesOf, zipOfRaw } from "#bundle/zip-merge.ts";
import { BUILD_FOLDER, BUILD_REPORT, type BuildReport } from "#languages/adapter.ts";
import { CACHE_LIFETIME_MS, type InstallRecord } from "#languages/build-order.ts";
import { inBuildFolder } from "#languages/build-plan.ts";
import { MB } from "#support/bodies.ts";

/** What an earlier build's result must offer to take the place of a build. */
export interface WantedInstall {
  /** It was installed under one of these keys. */
  keys: string[];
  folders: string[];
  /** The report of the new version's plan. */
  report: BuildReport;
}

/** A tenant's own code may have written the report. */
const reportSchema = z.object({
  installed: z.object({ key: z.string(), at: z.number(), warnings: z.array(z.string()) }),
});

/**
 * The deployment archive for this source, from that of an earlier build. It is undefined if that build installed
 * something else or too long ago, or if the result would pass a limit, which only a build can mend or report.
 */
export const withEarlierInstall = largeTask(
  "withEarlierInstall",
  async (
    archives: { source: Uint8Array; earlier: Uint8Array },
    { keys, folders, report }: WantedInstall,
    limits: ArchiveLimits,
  ): Promise<Uint8Array | undefined> => {
    const earlier = readResult(archives.earlier);
    if (!earlier) return undefined;
    const { installed } = earlier;
    if (!keys.includes(installed.key) || Date.now() - installed.at > CACHE_LIFETIME_MS) return undefined;

    const warnings = [...new Set([...report.warnings, ...installed.warnings])];
    const merged: BuildReport = { ...report, warnings, installed };
    const reportZip = await writeZip([inBuildFolder(BUILD_REPORT, JSON.stringify(merged))]);
    const [source, added] = [archives.source, reportZip].map(rawEntriesOf);
    if (!source || !added) return undefined;
    const isReplaced = isUnder(...folders, BUILD_FOLDER);
    const entries = [
      ...earlier.entries.filter(isUnder(...folders)),
      ...source.filter((it) => !isReplaced(it)),
      ...added,
    ];
    return fitsWithin(entries, limits) ? zipOfRaw(entries) : undefined;
  },
);

function readResult(zip: Uint8Array): { entries: RawEntry[]; installed: InstallRecord } | undefined {
  try {
    const entries = rawEntriesOf(zip) ?? [];
    const report = entries.find(({ path }) => path === `${BUILD_FOLDER}/${BUILD_REPORT}`);
    return report && { entries, ...reportSchema.parse(JSON.parse(contentOf(report, MB).toString())) };
  } catch {
    // Whatever is wrong with the earlier result, a build replaces it.
    return undefined;
  }
}
