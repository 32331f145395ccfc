// The cluster has no way out, so the real packages that its images and builds need come from outside it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cachedFolder, repositoryRoot } from "#test/files.ts";
import { relayRegistries } from "./registries.ts";

export const PYTHON = "/usr/bin/python3";

/** Answers with the variables by which the tests find them. */
export async function withPackages() {
  const requirements = join(repositoryRoot, "runtimes/python/image/requirements.txt");
  const folder = await cachedFolder(
    `image-packages-${Bun.hash(readFileSync(requirements))}`,
    async (draft) => {
      await Bun.$`${PYTHON} -m pip install --target ${join(draft, "site")} --requirement ${requirements}`.quiet();
    },
  );
  return { SLESS_TEST_PACKAGES: folder, ...(await relayRegistries()) };
}
