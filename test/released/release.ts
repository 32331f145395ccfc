// Release 0.1.20, run from this repository's history with today's libraries.
// The paths here are that commit's, and do not follow today's sources.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "#support/quoting.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";

const COMMIT = "56f452e";

const PROGRAMS = {
  sless: "src/cli/main.ts",
  "terraform-provider-fission": "src/providers/fission/main.ts",
  "terraform-provider-sless": "src/providers/sless/main.ts",
};

/** A folder with the release's `sless` and its two providers. */
export async function releasedPrograms() {
  const folder = scratchDirectory();
  await Bun.$`git archive ${COMMIT} | tar -x -C ${folder}`.cwd(repositoryRoot).catch((cause) => {
    throw new Error(`The commit ${COMMIT} is missing. Run: git fetch --unshallow`, { cause });
  });
  for (const name of ["node_modules", "dist"]) symlinkSync(join(repositoryRoot, name), join(folder, name));
  for (const [program, source] of Object.entries(PROGRAMS)) {
    const command = [process.execPath, join(folder, source)].map(shellWord).join(" ");
    writeFileSync(join(folder, program), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  }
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
