// Release 0.1.20, run from this repository's history with today's libraries.
// The paths here are that commit's, and do not follow today's sources.
import { linkSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { consoleDirectory } from "#app/assets.ts";
import { compileExecutable } from "#app/compile.ts";
import { cachedFolder, repositoryRoot, scratchDirectory } from "#test/files.ts";

const COMMIT = "56f452e";

/** Under a provider's file name, the standalone executable is that provider. */
const PROGRAMS = ["sless", "terraform-provider-fission", "terraform-provider-sless"];

/** A folder with the release's sources. */
export async function releasedSources() {
  const folder = scratchDirectory();
  await Bun.$`git archive ${COMMIT} | tar -x -C ${folder}`.cwd(repositoryRoot).catch((cause) => {
    throw new Error(`The commit ${COMMIT} is missing. Run: git fetch --unshallow`, { cause });
  });
  for (const name of ["node_modules", "dist"]) symlinkSync(join(repositoryRoot, name), join(folder, name));
  return folder;
}

/** A folder with the release's sources, its `sless` and its two providers. */
export async function releasedPrograms() {
  const folder = await releasedSources();
  const libraries = Bun.hash(readFileSync(join(repositoryRoot, "package-lock.json")));
  const built = await cachedFolder(`release-${COMMIT}-${libraries}`, async (draft) =>
    compileExecutable(join(folder, "src/cli/standalone.ts"), join(draft, "sless"), {
      assets: [consoleDirectory],
    }),
  );
  for (const program of PROGRAMS) linkSync(join(built, "sless"), join(folder, program));
  return folder;
}

/** The variables with which a `Server` is that release. */
export async function releasedServer() {
  return { SLESS_TEST_EXECUTABLE: join(await releasedPrograms(), "sless") };
}

/** The release's own writer of calls and logs, from the folder of `releasedPrograms`. */
export async function releasedHistory(folder: string, databaseUrl: string) {
  const { History } = await import(join(folder, "src/history/history.ts"));
  const { silentLog: log } = await import(join(folder, "src/support/log.ts"));
  return History.open(databaseUrl, { retentionDays: 1, maxBytesPerTenant: 2 ** 24, log });
}
