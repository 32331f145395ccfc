// The cluster has no way out, so the real packages that its images and builds need come from outside it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory, repositoryRoot } from "#test/files.ts";
import { relayRegistries } from "./registries.ts";

export const PYTHON = "/usr/bin/python3";

/** Answers with the variables by which the tests find them. */
export async function withPackages() {
  const requirements = join(repositoryRoot, "runtimes/python/image/requirements.txt");
  const folder = join(cacheDirectory, `cluster-packages-${Bun.hash(readFileSync(requirements))}`);
  if (!existsSync(join(folder, "complete"))) {
    await Bun.$`${PYTHON} -m pip install --upgrade --target ${join(folder, "site")} --requirement ${requirements}`.quiet();
    writeFileSync(join(folder, "complete"), "");
  }
  return { SLESS_TEST_PACKAGES: folder, ...(await relayRegistries()) };
}
